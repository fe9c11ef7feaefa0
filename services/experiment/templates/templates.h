#pragma once

#include <functional>
#include <string>

#include "services/experiment/targets/spec_checker.h"
#include "services/experiment/targets/targets.h"
#include "services/experiment/templates/collection.h"
#include "slipway/v1/template_service.pb.h"

namespace slipway::experiment {

// The templates that there are: the methods of TemplateService that fill none in. Thread-safe.
class Templates {
 public:
  Templates(Catalog& catalog, SpecChecker& checker, Targets& targets)
      : collection_(catalog, "template"), checker_(checker), targets_(targets) {}

  using Result = absl::StatusOr<v1::Template>;

  Result Create(const Caller& caller, const v1::CreateTemplateRequest& request);
  Result Get(const Caller& caller, const v1::GetTemplateRequest& request);
  Result Update(const Caller& caller, const v1::UpdateTemplateRequest& request);
  Result Delete(const Caller& caller, const v1::DeleteTemplateRequest& request);
  absl::StatusOr<v1::ListTemplatesResponse> List(const Caller& caller,
                                                 const v1::ListTemplatesRequest& request);

  // As it is stored, for no target in particular.
  Result Find(const std::string& name);

  // Shows `visit` the stored ones, then the built-in ones, until it returns true or an error.
  absl::Status Search(const std::function<absl::StatusOr<bool>(const v1::Template&)>& visit);

  // The target called `name`, else the one that `definition` names, else the default.
  absl::StatusOr<v1::Target> TargetOf(const v1::Template& definition, const std::string& name);

 private:
  template <typename Request>
  Result Read(const Request& request);
  Result Check(v1::Template definition);

  Collection<v1::Template> collection_;
  SpecChecker& checker_;
  Targets& targets_;
};

}  // namespace slipway::experiment

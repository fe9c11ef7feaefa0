#include "services/experiment/templates/templates.h"

#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "services/experiment/templates/built_in.h"
#include "services/experiment/templates/definition.h"
#include "services/experiment/templates/filling.h"

namespace slipway::experiment {
namespace {

constexpr absl::string_view kBuiltInToken = "built-in-";

absl::Status RefuseBuiltIn(const std::string& name) {
  if (FindBuiltIn(name) == nullptr) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("\"", name, "\" is built in, and read-only; create a copy under another name"));
}

}  // namespace

template <typename Request>
Templates::Result Templates::Read(const Request& request) {
  if (request.has_text()) return checker_.ReadTemplate(request.text());
  if (request.has_template_()) return request.template_();
  return BadRequest("template", "is required; give it, or its JSON or YAML as text");
}

// Tries the defaults. What depends on a value that only a user or a target can give is let pass.
Templates::Result Templates::Check(v1::Template definition) {
  RETURN_IF_ERROR(collection_.CheckNameAndSize(definition));
  ASSIGN_OR_RETURN(definition, CompleteTemplate(std::move(definition)));
  v1::Template trial = definition;
  std::set<std::string> unknown;
  for (v1::Parameter& parameter : *trial.mutable_parameters()) {
    const bool is_open = parameter.default_().empty() && !parameter.generated();
    if (is_open || parameter.type() == kPreset) unknown.insert(parameter.name());
    parameter.set_required(is_open);
  }
  const Filling filling = Fill(trial, {}, {});
  v1::ValidateSpecRequest request;
  request.set_text(ToJson(filling.spec));
  ASSIGN_OR_RETURN(const v1::ValidateSpecResponse verdict, checker_.Judge(request));

  Findings findings = filling.violations;
  for (const v1::Violation& violation : verdict.violations())
    findings.Add(filling.Blame(violation));
  Violations violations;
  for (const v1::ParameterViolation& finding : findings) {
    if (unknown.contains(finding.parameter())) continue;
    violations.Add(MakeViolation(finding.field().empty() ? "spec" : "spec." + finding.field(),
                                 finding.description()));
  }
  if (!violations.empty()) return BadRequest(violations);
  return definition;
}

Templates::Result Templates::Create(const Caller& caller,
                                    const v1::CreateTemplateRequest& request) {
  ASSIGN_OR_RETURN(v1::Template definition, Read(request));
  if (const absl::Status status = RefuseBuiltIn(definition.name()); !status.ok()) {
    return absl::AlreadyExistsError(status.message());
  }
  ASSIGN_OR_RETURN(definition, Check(std::move(definition)));
  return collection_.Create(caller, std::move(definition), request.validate_only());
}

Templates::Result Templates::Get(const Caller& /*caller*/, const v1::GetTemplateRequest& request) {
  ASSIGN_OR_RETURN(v1::Template definition, Find(request.name()));
  ASSIGN_OR_RETURN(const v1::Target target, TargetOf(definition, request.target()));
  return ForTarget(std::move(definition), target);
}

Templates::Result Templates::Update(const Caller& caller,
                                    const v1::UpdateTemplateRequest& request) {
  RETURN_IF_ERROR(RefuseBuiltIn(request.name()));
  RETURN_IF_ERROR(collection_.Get(request.name()).status());
  ASSIGN_OR_RETURN(v1::Template definition, Read(request));
  RETURN_IF_ERROR(collection_.Name(request.name(), definition));
  ASSIGN_OR_RETURN(definition, Check(std::move(definition)));
  return collection_.Update(caller, definition, request.validate_only());
}

Templates::Result Templates::Delete(const Caller& caller,
                                    const v1::DeleteTemplateRequest& request) {
  RETURN_IF_ERROR(RefuseBuiltIn(request.name()));
  return collection_.Delete(caller, request.name());
}

absl::StatusOr<v1::ListTemplatesResponse> Templates::List(const Caller& /*caller*/,
                                                          const v1::ListTemplatesRequest& request) {
  v1::ListTemplatesResponse response;
  auto& page = *response.mutable_templates();
  std::string& next = *response.mutable_next_page_token();
  absl::string_view token = request.page_token();
  size_t index = token.empty() ? 0 : BuiltInTemplates().size();
  if (absl::ConsumePrefix(&token, kBuiltInToken) && absl::SimpleAtoi(token, &index)) token = "";
  for (; index < BuiltInTemplates().size() && next.empty(); ++index) {
    if (request.page_size() > 0 && page.size() == request.page_size()) {
      next = absl::StrCat(kBuiltInToken, index);
    } else {
      *page.Add() = BuiltInTemplates()[index];
    }
  }
  if (next.empty()) {
    ASSIGN_OR_RETURN(next, collection_.List(request.page_size(), std::string(token), page));
  }
  ASSIGN_OR_RETURN(const v1::Target target, TargetOf({}, request.target()));
  for (v1::Template& definition : page) definition = ForTarget(std::move(definition), target);
  return response;
}

Templates::Result Templates::Find(const std::string& name) {
  if (const v1::Template* built_in = FindBuiltIn(name)) return *built_in;
  return collection_.Get(name);
}

absl::Status Templates::Search(
    const std::function<absl::StatusOr<bool>(const v1::Template&)>& visit) {
  std::string token;
  do {
    google::protobuf::RepeatedPtrField<v1::Template> page;
    ASSIGN_OR_RETURN(token, collection_.List(0, token, page));
    if (token.empty()) page.Add(BuiltInTemplates().begin(), BuiltInTemplates().end());
    for (const v1::Template& definition : page) {
      ASSIGN_OR_RETURN(const bool found, visit(definition));
      if (found) return absl::OkStatus();
    }
  } while (!token.empty());
  return absl::OkStatus();
}

absl::StatusOr<v1::Target> Templates::TargetOf(const v1::Template& definition,
                                               const std::string& name) {
  std::string own = TextAt(Branch(definition.spec(), "meta"), "target");
  if (!checker_.ResolveTarget(own).ok()) own.clear();
  ASSIGN_OR_RETURN(const std::string resolved, checker_.ResolveTarget(name.empty() ? own : name));
  return targets_.Describe(resolved);
}

}  // namespace slipway::experiment

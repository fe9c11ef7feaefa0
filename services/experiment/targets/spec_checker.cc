#include "services/experiment/targets/spec_checker.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/rpc/call.h"
#include "slipway/internal/v1/definition_service.grpc.pb.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"
#include "slipway/v1/validation_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kPatientCall = absl::Seconds(20);
constexpr absl::Duration kQuickCall = absl::Seconds(2);

// One call to the validator.
template <typename Service, typename Method, typename Request>
auto Ask(Peer<Service>& validator, Method method, const Request& request) {
  auto answer = CallDirectly(validator, method, request, kPatientCall);
  const absl::Status status = answer.status();
  if (!status.ok() && !absl::IsInvalidArgument(status) && !absl::IsResourceExhausted(status)) {
    answer = absl::UnavailableError(absl::StrCat("the validator at ", validator.link().address,
                                                 " cannot be used: ", status.message()));
  }
  return answer;
}

internal::v1::ReadDefinitionRequest ToRead(const std::string& text) {
  internal::v1::ReadDefinitionRequest request;
  request.set_text(text);
  return request;
}

}  // namespace

SpecChecker::SpecChecker(Link validator, const TargetLinks& targets)
    : validator_(std::make_unique<Peer<v1::SpecValidationService>>(validator)),
      definitions_(
          std::make_unique<Peer<internal::v1::DefinitionSourceService>>(std::move(validator))),
      default_target_(targets.front().first) {
  for (const auto& [name, link] : targets) {
    submitters_[name] = std::make_unique<Peer<internal::v1::SubmitterService>>(link);
  }
}

SpecChecker::~SpecChecker() = default;

absl::StatusOr<v1::ValidateSpecResponse> SpecChecker::Validate(
    const v1::ValidateSpecRequest& request) {
  ASSIGN_OR_RETURN(v1::ValidateSpecResponse response, Judge(request));
  if (!response.violations().empty()) return BadRequest(response.violations());
  return response;
}

absl::StatusOr<v1::ValidateSpecResponse> SpecChecker::Judge(
    const v1::ValidateSpecRequest& request) {
  return Ask(*validator_, &v1::SpecValidationService::Stub::ValidateSpec, request);
}

absl::StatusOr<v1::Template> SpecChecker::ReadTemplate(const std::string& text) {
  return Ask(*definitions_, &internal::v1::DefinitionSourceService::Stub::ReadTemplate,
             ToRead(text));
}

absl::StatusOr<v1::Environment> SpecChecker::ReadEnvironment(const std::string& text) {
  return Ask(*definitions_, &internal::v1::DefinitionSourceService::Stub::ReadEnvironment,
             ToRead(text));
}

absl::StatusOr<std::vector<std::string>> SpecChecker::Split(const std::string& text) {
  ASSIGN_OR_RETURN(
      const internal::v1::SplitSpecsResponse split,
      Ask(*definitions_, &internal::v1::DefinitionSourceService::Stub::SplitSpecs, ToRead(text)));
  std::vector<std::string> texts;
  for (const auto& document : split.documents()) {
    texts.push_back(std::string(document.lines_before(), '\n') + document.text());
  }
  return texts;
}

absl::StatusOr<std::string> SpecChecker::ResolveTarget(const std::string& name) const {
  if (name.empty()) return default_target_;
  if (submitters_.contains(name)) return name;
  const auto key = [](std::string* out, const auto& entry) { out->append(entry.first); };
  return BadRequest("meta.target",
                    absl::StrCat("there is no target \"", name, "\"; this server has ",
                                 absl::StrJoin(submitters_, ", ", key)));
}

absl::StatusOr<Violations> SpecChecker::Check(const std::string& target,
                                              internal::v1::AttemptPlan plan, bool dry_run) {
  internal::v1::CheckAttemptRequest request;
  *request.mutable_plan() = std::move(plan);
  request.set_dry_run(dry_run);
  auto& submitter = *submitters_.at(target);
  const auto method = &internal::v1::SubmitterService::Stub::CheckAttempt;
  // A dry run asks the cluster, which may not answer.
  const absl::StatusOr<internal::v1::CheckAttemptResponse> response =
      dry_run ? Call(submitter, method, request, kPatientCall)
              : CallDirectly(submitter, method, request, kQuickCall);
  if (response.ok()) {
    if (!response->violations().empty()) return BadRequest(response->violations());
    return response->warnings();
  }
  if (absl::IsFailedPrecondition(response.status())) return response.status();
  Violations warnings;
  if (dry_run) {
    warnings.Add(MakeViolation(
        "meta.target", absl::StrCat("target \"", target,
                                    "\" has not checked the spec: ", response.status().message())));
  }
  return warnings;
}

}  // namespace slipway::experiment

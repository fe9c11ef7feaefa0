#include "services/experiment/templates/environments.h"

namespace slipway::experiment {
namespace {

constexpr char kField[] = "environment.name";

}  // namespace

template <typename Request>
Environments::Result Environments::Read(const Request& request) {
  if (request.has_text()) return checker_.ReadEnvironment(request.text());
  if (request.has_environment()) return request.environment();
  return BadRequest("environment", "is required; give it, or its JSON or YAML as text");
}

// The image and the variables follow the rules of a spec, so the validator is shown one.
absl::StatusOr<Violations> Environments::Judge(const v1::Environment& environment,
                                               const std::string& framework) {
  v1::ValidateSpecRequest request;
  v1::ExperimentSpec& spec = *request.mutable_spec();
  spec.mutable_meta()->set_name("trial");
  spec.mutable_meta()->set_framework(framework);
  spec.mutable_meta()->set_cmd("true");
  (*spec.mutable_spec())["Worker"];
  *spec.mutable_meta()->mutable_env_vars() = environment.env_vars();
  spec.mutable_environment()->set_image(environment.image());
  ASSIGN_OR_RETURN(v1::ValidateSpecResponse verdict, checker_.Judge(request));
  for (v1::Violation& violation : *verdict.mutable_violations()) {
    violation.set_field(violation.field().substr(violation.field().find('.') + 1));
  }
  return verdict.violations();
}

absl::Status Environments::Check(const v1::Environment& environment) {
  RETURN_IF_ERROR(collection_.CheckNameAndSize(environment));
  ASSIGN_OR_RETURN(const Violations violations, Judge(environment, "Generic"));
  return violations.empty() ? absl::OkStatus() : BadRequest(violations);
}

Environments::Result Environments::Create(const Caller& caller,
                                          const v1::CreateEnvironmentRequest& request) {
  ASSIGN_OR_RETURN(v1::Environment environment, Read(request));
  RETURN_IF_ERROR(Check(environment));
  return collection_.Create(caller, std::move(environment), request.validate_only());
}

Environments::Result Environments::Get(const Caller& /*caller*/,
                                       const v1::GetEnvironmentRequest& request) {
  return collection_.Get(request.name());
}

Environments::Result Environments::Update(const Caller& caller,
                                          const v1::UpdateEnvironmentRequest& request) {
  RETURN_IF_ERROR(collection_.Get(request.name()).status());
  ASSIGN_OR_RETURN(v1::Environment environment, Read(request));
  RETURN_IF_ERROR(collection_.Name(request.name(), environment));
  RETURN_IF_ERROR(Check(environment));
  return collection_.Update(caller, environment, request.validate_only());
}

Environments::Result Environments::Delete(const Caller& caller,
                                          const v1::DeleteEnvironmentRequest& request) {
  return collection_.Delete(caller, request.name());
}

absl::StatusOr<v1::ListEnvironmentsResponse> Environments::List(
    const Caller& /*caller*/, const v1::ListEnvironmentsRequest& request) {
  v1::ListEnvironmentsResponse response;
  ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                   collection_.List(request.page_size(), request.page_token(),
                                    *response.mutable_environments()));
  return response;
}

absl::Status Environments::Resolve(v1::Experiment& experiment, const v1::Experiment& earlier) {
  const std::string& name = experiment.spec().environment().name();
  experiment.clear_resolved_environment();
  if (name.empty()) return absl::OkStatus();
  v1::ResolvedEnvironment& resolved = *experiment.mutable_resolved_environment();
  if (name == earlier.spec().environment().name()) {
    resolved = earlier.resolved_environment();
    for (const v1::Violation& warning : earlier.warnings()) {
      if (warning.field() == kField) *experiment.add_warnings() = warning;
    }
    return absl::OkStatus();
  }

  const Result environment = collection_.Get(name);
  if (absl::IsNotFound(environment.status())) {
    return BadRequest(kField, absl::StrCat(environment.status().message(),
                                           "; register it, or give environment.image"));
  }
  RETURN_IF_ERROR(environment.status());
  // Which variables Slipway sets depends on the framework, which an environment does not know.
  ASSIGN_OR_RETURN(const Violations violations,
                   Judge(*environment, experiment.spec().meta().framework()));
  if (!violations.empty()) {
    return BadRequest(kField, absl::StrCat("in \"", name, "\", ", Describe(violations[0])));
  }
  resolved.set_image(environment->image());
  *resolved.mutable_env_vars() = environment->env_vars();
  const v1::KernelSpec& kernel = environment->kernel_spec();
  if (!kernel.conda_dependencies().empty() || !kernel.pip_dependencies().empty()) {
    *experiment.add_warnings() = MakeViolation(
        kField, absl::StrCat("the packages in the kernelSpec of \"", name,
                             "\" are not installed; the job has only those of its image"));
  }
  return absl::OkStatus();
}

}  // namespace slipway::experiment

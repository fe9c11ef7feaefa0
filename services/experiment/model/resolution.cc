#include "services/experiment/model/resolution.h"

namespace slipway::experiment {

void ApplyEnvironment(const v1::ResolvedEnvironment& environment, v1::ExperimentSpec& spec) {
  if (spec.environment().image().empty() && !environment.image().empty()) {
    spec.mutable_environment()->set_image(environment.image());
  }
  for (const auto& variable : environment.env_vars()) {
    const std::string& name = variable.first;
    if (spec.meta().env_vars().contains(name) ||
        spec.kubernetes().secret_env_vars().contains(name)) {
      continue;
    }
    // On each task, so that one task's Secret can take the place of the variable.
    for (auto& [role, task] : *spec.mutable_spec()) {
      if (!task.kubernetes().secret_env_vars().contains(name)) {
        task.mutable_env_vars()->insert(variable);
      }
    }
  }
}

}  // namespace slipway::experiment

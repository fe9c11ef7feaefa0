#include "services/submitter/backends/kubernetes/kubeflow/conditions.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace slipway::submitter::kubeflow {

JobCondition ReadCondition(const kubernetes::Json& object) {
  static constexpr std::pair<const char*, JobState> kByPriority[] = {
      {"Failed", JobState::kFailed},       {"Succeeded", JobState::kSucceeded},
      {"Suspended", JobState::kSuspended}, {"Restarting", JobState::kRestarting},
      {"Running", JobState::kRunning},     {"Created", JobState::kCreated},
  };
  for (const auto& [type, state] : kByPriority) {
    const kubernetes::Json& condition = kubernetes::Condition(object, type);
    if (!condition.is_null()) return {state, kubernetes::Text(condition, {"message"})};
  }
  return {};
}

}  // namespace slipway::submitter::kubeflow

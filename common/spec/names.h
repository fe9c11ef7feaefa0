#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway {

namespace v1 {
enum TrialState : int;
}

bool IsTerminal(v1::Phase phase);

// "Running" for PHASE_RUNNING.
std::string PhaseWord(v1::Phase phase);

// "oom_killed" for REASON_OOM_KILLED.
std::string ReasonWord(v1::Reason reason);

// "stopped" for TRIAL_STATE_STOPPED.
std::string TrialStateWord(v1::TrialState state);

// Whether it has up to 63 lower-case letters, digits and dashes, and nothing else.
bool CouldBeNamespace(absl::string_view name);

// "worker-1": how messages, logs and files name a replica.
std::string ReplicaName(absl::string_view role, int index);

// For secrets and webhooks, whose names stand in paths.
bool IsResourceName(absl::string_view name);
inline constexpr char kResourceNameRule[] =
    "up to 63 letters, digits, \"-\", \"_\" and \".\", with a letter or digit first";

}  // namespace slipway

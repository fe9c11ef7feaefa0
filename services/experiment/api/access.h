#pragma once

#include <string>

#include "absl/status/status.h"
#include "common/auth/authenticator.h"
#include "services/experiment/model/record.pb.h"

// What a caller may do with an experiment.
namespace slipway::experiment {

// NOT_FOUND for another tenant's, as for one that does not exist.
absl::Status RequireVisible(const Caller& caller, const Record& record);

// For its owner, and the admins of its namespace.
absl::Status RequireChangeable(const Caller& caller, const Record& record);

// A job gets its owner's directories, which are not those of one namespace.
absl::Status RequireOwnStorage(const Caller& caller, const std::string& owner,
                               const v1::ExperimentSpec& spec);

// For running a command in its replicas.
absl::Status RequireEnterable(const Caller& caller, const Record& record);

absl::Status RequireSubmitter(const Caller& caller, const std::string& name_space);

}  // namespace slipway::experiment

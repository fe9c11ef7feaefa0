#pragma once

#include <string>

#include "absl/status/status.h"
#include "services/experiment/model/record.pb.h"
#include "slipway/v1/queue_service.pb.h"

namespace slipway::experiment {

absl::Status CheckQueueNamespace(const std::string& name_space);

// INVALID_ARGUMENT if the request, or the settings that it would leave, make no sense.
absl::Status ApplyQueueRequest(const v1::UpdateQueueRequest& request, QueueSettings& settings);

}  // namespace slipway::experiment

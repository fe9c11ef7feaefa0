#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/store/records.h"
#include "slipway/v1/experiment_service.pb.h"

namespace slipway::experiment {

absl::StatusOr<ListQuery> ToQuery(const Caller& caller, const v1::ListExperimentsRequest& request);

// A token that goes on from `cursor`, and is good only with the filters of `query`.
std::string PageToken(const ListQuery& query, uint64_t cursor);

}  // namespace slipway::experiment

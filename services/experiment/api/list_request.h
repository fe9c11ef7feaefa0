#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/store/records.h"
#include "slipway/v1/experiment_service.pb.h"

namespace slipway::experiment {

absl::StatusOr<ListQuery> ToQuery(const Caller& caller, const v1::ListExperimentsRequest& request);

// A token that goes on from `cursor`, and is good only with the filters and the order of `request`.
std::string PageToken(const v1::ListExperimentsRequest& request, const ListCursor& cursor);

absl::Status CheckView(v1::View view);

}  // namespace slipway::experiment

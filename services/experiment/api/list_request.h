#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/store/keyring.h"
#include "services/experiment/store/records.h"
#include "slipway/v1/experiment_service.pb.h"

namespace slipway::experiment {

absl::StatusOr<ListQuery> ToQuery(const Caller& caller, const v1::ListExperimentsRequest& request,
                                  const Keyring& keyring);

// A token that goes on from `cursor`, and is good only with the filters and the order of `request`.
// Its key is sealed, since a page may end at another tenant's experiment.
std::string PageToken(const v1::ListExperimentsRequest& request, ListCursor cursor,
                      const Keyring& keyring);

absl::Status CheckView(v1::View view);

}  // namespace slipway::experiment

#pragma once

#include <string>

#include "absl/status/status.h"
#include "common/auth/authenticator.h"

namespace slipway {

// Who may make a call at all. Which namespace's experiments it may touch is for its handler to
// decide, from the Caller.
enum class Need {
  // Not even a token.
  kNothing,
  // A valid token, with or without a role.
  kToken,
  // The role, in some namespace.
  kViewer,
  kSubmitter,
  kAdmin,
  // The root token.
  kService,
};

struct Rule {
  // Such as "slipway.v1.ExperimentService/GetExperiment".
  std::string rpc;
  Need need;
  bool audited = false;
  bool retried = false;
};

absl::Status CheckRule(const Rule& rule, const Caller& caller);

}  // namespace slipway

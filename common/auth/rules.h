#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "common/auth/authenticator.h"

namespace slipway {

// Who may make a call at all. Which namespace's experiments it may touch is for its handler to
// decide, from the Caller.
enum class Need {
  // The role, in some namespace.
  kViewer,
  kSubmitter,
  kAdmin,
  // The root token.
  kService,
};

struct Rule {
  // Such as "ExperimentService/GetExperiment", in the package slipway.v1.
  absl::string_view rpc;
  Need need;
  bool audited = false;
};

// One for each RPC. An RPC that is not here is denied to everybody.
absl::Span<const Rule> AccessRules();

absl::Status CheckRule(const Rule& rule, const Caller& caller);

}  // namespace slipway

#pragma once

#include "absl/types/span.h"
#include "common/auth/rules.h"

namespace slipway {

// The option (slipway.v1.call) of each RPC that has one.
absl::Span<const Rule> CallRules();

}  // namespace slipway

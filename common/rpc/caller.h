#pragma once

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"

// Every handler begins with one of these two, and each RPC has a line in common/auth/rules.cc.
namespace slipway {

// For the public services.
absl::StatusOr<Caller> Identify(const Authenticator& authenticator,
                                const grpc::ServerContextBase& context);

// For the internal services.
absl::Status RequireTrusted(const Authenticator& authenticator,
                            const grpc::ServerContextBase& context);

}  // namespace slipway

#include "common/rpc/caller.h"

#include "common/auth/rules.h"
#include "common/base/status_macros.h"

namespace slipway {

absl::StatusOr<Caller> Identify(const Authenticator& authenticator,
                                const grpc::ServerContextBase& context) {
  return authenticator.CallerOf(context);
}

absl::Status RequireTrusted(const Authenticator& authenticator,
                            const grpc::ServerContextBase& context) {
  ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator, context));
  return CheckRule({.need = Need::kService}, caller);
}

}  // namespace slipway

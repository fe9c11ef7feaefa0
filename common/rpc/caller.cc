#include "common/rpc/caller.h"

#include <grpcpp/server_context.h>

#include "common/base/status_macros.h"

namespace slipway {

absl::StatusOr<Caller> Identify(const Authenticator& authenticator,
                                const grpc::ServerContextBase& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return authenticator.Authenticate("");
  return authenticator.Authenticate({header->second.data(), header->second.size()});
}

absl::Status RequireTrusted(const Authenticator& authenticator,
                            const grpc::ServerContextBase& context) {
  ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator, context));
  if (caller.trusted) return absl::OkStatus();
  return absl::PermissionDeniedError("only Slipway's own services may make this call");
}

}  // namespace slipway

#pragma once

#include <grpcpp/support/server_interceptor.h>

#include <limits>
#include <memory>
#include <string>
#include <unordered_map>

#include "absl/types/span.h"
#include "common/auth/authenticator.h"
#include "common/auth/identities.h"
#include "common/auth/rules.h"
#include "common/base/mutex.h"

struct grpc_call;

namespace slipway {

// Judges each call of a gRPC server before its handler runs: who makes it, whether its rule lets
// them, and whether there is room. It also gives the call its request id and its audit line.
// Health checks and reflection pass freely. Thread-safe.
//
// gRPC lets nothing keep a handler from running, so a handler asks for the verdict with CallerOf.
// One that does not, when the call is refused, gets an empty request, and the caller gets the
// refusal in place of whatever it answers.
class Gate : public Authenticator {
 public:
  struct Options {
    absl::Span<const Rule> rules;
    // Of those that users have in flight.
    int max_calls = 0;
    int max_streams = 0;
    // Whether an internal call over TLS needs a client certificate as well as the root token.
    bool mutual_tls = false;
    // For the messages that users' streams have waiting.
    int64_t max_buffered_bytes = std::numeric_limits<int64_t>::max();
  };

  Gate(Identities& identities, const Options& options);

  // For a server that the gate outlives. List it before any that should see the final status.
  std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> MakeInterceptors();

  absl::StatusOr<Caller> CallerOf(const grpc::ServerContextBase& context) const override;
  Trace TraceOf(const grpc::ServerContextBase& context) const override;

  // Ends the streams whose token has expired, been revoked, or been given other roles.
  void RecheckStreams(absl::Time now);

  // Ends the streams that have left a message unread for longest, until the rest fit in the limit.
  void ShedStalledStreams(absl::Time now);

 private:
  class Factory;
  class AuthInterceptor;

  // Null for a call that has not been judged.
  const AuthInterceptor* Find(const grpc::ServerContextBase& context) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Identities& identities_;
  const Options options_;
  // By gRPC's path.
  std::unordered_map<std::string, const Rule*> rules_;

  mutable Mutex mutex_;
  std::unordered_map<grpc_call*, AuthInterceptor*> interceptors_ ABSL_GUARDED_BY(mutex_);
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
  int streams_ ABSL_GUARDED_BY(mutex_) = 0;
  // No stream needs another check before this time, while the identities are of this generation.
  absl::Time recheck_time_ ABSL_GUARDED_BY(mutex_) = absl::InfiniteFuture();
  uint64_t checked_generation_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace slipway

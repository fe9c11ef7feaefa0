#pragma once

#include <grpcpp/support/server_interceptor.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <atomic>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace slipway {

// Counts and times every call that a server handles, under the names that gRPC's Go middleware
// made usual.
class RpcMetrics : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit RpcMetrics(prometheus::Registry& registry);

  grpc::experimental::Interceptor* CreateServerInterceptor(
      grpc::experimental::ServerRpcInfo* info) override;

  // How long no call of a public service has been open.
  absl::Duration IdleFor() const;

 private:
  class Call;

  prometheus::Family<prometheus::Counter>& started_;
  prometheus::Family<prometheus::Counter>& handled_;
  prometheus::Family<prometheus::Histogram>& seconds_;
  std::atomic<int> open_public_calls_ = 0;
  std::atomic<int64_t> last_public_call_nanos_ = absl::GetCurrentTimeNanos();
};

}  // namespace slipway

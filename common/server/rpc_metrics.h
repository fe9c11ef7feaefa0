#pragma once

#include <grpcpp/support/server_interceptor.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <atomic>
#include <map>
#include <string>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"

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

  // Finding a series by its labels would cost each call more than the rest of its counting.
  struct Method {
    prometheus::Labels labels;
    bool is_public = false;
    prometheus::Counter* started = nullptr;
    prometheus::Histogram* seconds = nullptr;  // Of a unary one.
    std::atomic<prometheus::Counter*> succeeded = nullptr;
  };

  // Null for one that is not known.
  Method* FindMethod(const grpc::experimental::ServerRpcInfo& info);

  prometheus::Family<prometheus::Counter>& started_;
  prometheus::Family<prometheus::Counter>& handled_;
  prometheus::Family<prometheus::Histogram>& seconds_;
  Mutex methods_mutex_;
  std::map<std::string, Method, std::less<>> methods_ ABSL_GUARDED_BY(methods_mutex_);
  std::atomic<int> open_public_calls_ = 0;
  std::atomic<int64_t> last_public_call_nanos_ = absl::GetCurrentTimeNanos();
};

}  // namespace slipway

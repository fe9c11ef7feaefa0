#include "common/host/rpc_metrics.h"

#include <google/protobuf/descriptor.h>

#include <array>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace slipway {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::ServerRpcInfo;

constexpr std::array kCodeNames = {
    "OK",       "Canceled",        "Unknown",          "InvalidArgument",   "DeadlineExceeded",
    "NotFound", "AlreadyExists",   "PermissionDenied", "ResourceExhausted", "FailedPrecondition",
    "Aborted",  "OutOfRange",      "Unimplemented",    "Internal",          "Unavailable",
    "DataLoss", "Unauthenticated",
};

bool IsPublic(absl::string_view service) {
  return absl::StartsWith(service, "slipway.") && service != "slipway.v1.SubmitterService" &&
         service != "slipway.v1.EventLogService" && !absl::EndsWith(service, "SourceService");
}

// gRPC passes on whatever path a caller sends, even one that nothing serves.
bool IsKnownMethod(absl::string_view path) {
  // The health service is built into gRPC, with no descriptor.
  if (path == "/grpc.health.v1.Health/Check" || path == "/grpc.health.v1.Health/Watch") return true;
  const std::vector<std::string> parts = absl::StrSplit(path, '/');
  if (parts.size() != 3 || !parts[0].empty()) return false;
  const auto* service =
      google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(parts[1]);
  return service != nullptr && service->FindMethodByName(parts[2]) != nullptr;
}

}  // namespace

class RpcMetrics::Call : public grpc::experimental::Interceptor {
 public:
  Call(RpcMetrics& metrics, const ServerRpcInfo& info)
      : metrics_(metrics), unary_(info.type() == ServerRpcInfo::Type::UNARY) {
    const std::pair<std::string, std::string> name =
        absl::StrSplit(info.method(), '/', absl::SkipEmpty());
    labels_ = {{"grpc_service", name.first}, {"grpc_method", name.second}};
    public_ = IsPublic(name.first);
    if (public_) ++metrics_.open_public_calls_;
    metrics_.started_.Add(labels_).Increment();
  }

  ~Call() override {
    if (!public_) return;
    metrics_.last_public_call_nanos_ = absl::GetCurrentTimeNanos();
    --metrics_.open_public_calls_;
  }

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::PRE_SEND_STATUS)) {
      Record(batch->GetSendStatus().error_code());
    }
    batch->Proceed();
  }

 private:
  void Record(grpc::StatusCode code) {
    static const prometheus::Histogram::BucketBoundaries kBuckets = {
        0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10};
    if (unary_) {
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start_;
      metrics_.seconds_.Add(labels_, kBuckets).Observe(took.count());
    }
    labels_["grpc_code"] = kCodeNames[code < std::ssize(kCodeNames) ? code : grpc::UNKNOWN];
    metrics_.handled_.Add(labels_).Increment();
  }

  RpcMetrics& metrics_;
  const bool unary_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool public_;
  prometheus::Labels labels_;
};

RpcMetrics::RpcMetrics(prometheus::Registry& registry)
    : started_(prometheus::BuildCounter()
                   .Name("grpc_server_started_total")
                   .Help("Calls begun.")
                   .Register(registry)),
      handled_(prometheus::BuildCounter()
                   .Name("grpc_server_handled_total")
                   .Help("Calls ended, by status code.")
                   .Register(registry)),
      seconds_(prometheus::BuildHistogram()
                   .Name("grpc_server_handling_seconds")
                   .Help("The time taken by unary calls.")
                   .Register(registry)) {}

grpc::experimental::Interceptor* RpcMetrics::CreateServerInterceptor(ServerRpcInfo* info) {
  // Other calls are not counted, or callers could invent labels without end.
  if (info->method() == nullptr || !IsKnownMethod(info->method())) return nullptr;
  return new Call(*this, *info);
}

absl::Duration RpcMetrics::IdleFor() const {
  if (open_public_calls_ > 0) return absl::ZeroDuration();
  return absl::Nanoseconds(absl::GetCurrentTimeNanos() - last_public_call_nanos_);
}

}  // namespace slipway

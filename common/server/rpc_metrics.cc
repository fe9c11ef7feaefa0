#include "common/server/rpc_metrics.h"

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

bool IsPublic(absl::string_view service) { return absl::StartsWith(service, "slipway.v1."); }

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
  Call(RpcMetrics& metrics, Method& method) : metrics_(metrics), method_(method) {
    if (method_.is_public) ++metrics_.open_public_calls_;
    method_.started->Increment();
  }

  ~Call() override {
    if (!method_.is_public) return;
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
    if (method_.seconds != nullptr) {
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start_;
      method_.seconds->Observe(took.count());
    }
    prometheus::Counter* handled = code == grpc::OK ? method_.succeeded.load() : nullptr;
    if (handled == nullptr) {
      prometheus::Labels labels = method_.labels;
      labels["grpc_code"] = kCodeNames[code < std::ssize(kCodeNames) ? code : grpc::UNKNOWN];
      handled = &metrics_.handled_.Add(labels);
      if (code == grpc::OK) method_.succeeded = handled;
    }
    handled->Increment();
  }

  RpcMetrics& metrics_;
  Method& method_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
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
  Method* const method = FindMethod(*info);
  return method == nullptr ? nullptr : new Call(*this, *method);
}

RpcMetrics::Method* RpcMetrics::FindMethod(const ServerRpcInfo& info) {
  if (info.method() == nullptr) return nullptr;
  const MutexLock lock(methods_mutex_);
  if (const auto found = methods_.find(info.method()); found != methods_.end())
    return &found->second;
  // Other calls are not counted, or callers could invent labels without end.
  if (!IsKnownMethod(info.method())) return nullptr;
  const std::pair<std::string, std::string> name =
      absl::StrSplit(info.method(), '/', absl::SkipEmpty());
  Method& method = methods_[info.method()];
  method.labels = {{"grpc_service", name.first}, {"grpc_method", name.second}};
  method.is_public = IsPublic(name.first);
  method.started = &started_.Add(method.labels);
  if (info.type() == ServerRpcInfo::Type::UNARY) {
    method.seconds = &seconds_.Add(method.labels, prometheus::Histogram::BucketBoundaries{
                                                      0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                                      0.05, 0.1, 0.25, 0.5, 1, 2.5, 10});
  }
  return &method;
}

absl::Duration RpcMetrics::IdleFor() const {
  if (open_public_calls_ > 0) return absl::ZeroDuration();
  return absl::Nanoseconds(absl::GetCurrentTimeNanos() - last_public_call_nanos_);
}

}  // namespace slipway

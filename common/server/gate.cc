#include "common/server/gate.h"

#include <google/protobuf/message.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/server_context.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/base/request_id.h"
#include "common/base/status_macros.h"
#include "common/rpc/link.h"
#include "common/rpc/status.h"
#include "common/rpc/trace.h"
#include "common/server/audit_entry.h"

namespace slipway {
namespace {

using Hook = grpc::experimental::InterceptionHookPoints;
using RpcInfo = grpc::experimental::ServerRpcInfo;

absl::string_view HeaderOf(const grpc::ServerContextBase& context, const char* name) {
  const auto [first, end] = context.client_metadata().equal_range(name);
  if (first == end) return "";
  return {first->second.data(), first->second.size()};
}

// A call from within the process has no TLS, and needs none.
bool LacksCertificate(const grpc::ServerContextBase& context) {
  const std::shared_ptr<const grpc::AuthContext> peer = context.auth_context();
  return !peer->FindPropertyValues(GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME).empty() &&
         peer->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty();
}

// ServerContext::TryCancel could not say why.
void EndCall(grpc_call* call, const absl::Status& status) {
  const grpc::Status sendable = ToGrpc(status);
  grpc_call_cancel_with_status(call, static_cast<grpc_status_code>(sendable.error_code()),
                               sendable.error_message().c_str(), nullptr);
}

// A stream of reflection needs no token and holds a thread, so only so many may be open.
class ReflectionLimiter : public grpc::experimental::Interceptor {
 public:
  ReflectionLimiter(std::atomic<int>& taken, RpcInfo& info)
      : taken_(taken), info_(info), is_over_(++taken > kMaxStreams) {}

  ~ReflectionLimiter() override { --taken_; }

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (is_over_ && batch->QueryInterceptionHookPoint(Hook::POST_RECV_INITIAL_METADATA)) {
      EndCall(info_.server_context()->c_call(),
              absl::ResourceExhaustedError("too many streams of reflection are open"));
    }
    batch->Proceed();
  }

 private:
  static constexpr int kMaxStreams = 32;

  std::atomic<int>& taken_;
  RpcInfo& info_;
  const bool is_over_;
};

}  // namespace

// One call. It may outlive its ServerContext, but not its grpc_call.
class Gate::AuthInterceptor : public grpc::experimental::Interceptor {
 public:
  AuthInterceptor(Gate& gate, RpcInfo& info)
      : gate_(gate), info_(info), is_stream_(info.type() != RpcInfo::Type::UNARY) {}

  ~AuthInterceptor() override { Leave(); }

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    const auto at = [batch](Hook hook) { return batch->QueryInterceptionHookPoint(hook); };
    if (at(Hook::POST_RECV_INITIAL_METADATA)) {
      void* request = at(Hook::POST_RECV_MESSAGE) ? batch->GetRecvMessage() : nullptr;
      Arrive(*info_.server_context(), static_cast<google::protobuf::Message*>(request));
      // The handler runs inside Proceed, and the call may be gone when that returns.
      const TraceScope scope(trace_);
      return batch->Proceed();
    }
    // A stream of requests names its subject in the first.
    if (at(Hook::POST_RECV_MESSAGE) && batch->GetRecvMessage() != nullptr &&
        !std::exchange(has_request_, true) && audit_) {
      audit_->NoteRequest(*static_cast<google::protobuf::Message*>(batch->GetRecvMessage()));
    }
    if (at(Hook::PRE_SEND_INITIAL_METADATA)) {
      batch->GetSendInitialMetadata()->emplace(kRequestIdHeader, trace_.request_id);
    }
    if (at(Hook::PRE_SEND_MESSAGE) && !refusal_.ok()) {
      EndCall(call_, refusal_);
    } else if (at(Hook::PRE_SEND_MESSAGE) && audit_ && !is_stream_) {
      audit_->NoteResponse(static_cast<const google::protobuf::Message*>(batch->GetSendMessage()));
    }
    if (is_stream_ && room_ != nullptr) {
      if (at(Hook::POST_SEND_MESSAGE)) unsent_bytes_ = 0;
      if (at(Hook::PRE_SEND_MESSAGE)) NoteUnsent(*batch->GetSerializedSendMessage());
    }
    if (at(Hook::PRE_SEND_STATUS)) {
      if (!refusal_.ok()) batch->ModifySendStatus(ToGrpc(refusal_));
      const grpc::Status status = batch->GetSendStatus();
      Report({static_cast<absl::StatusCode>(status.error_code()), status.error_message()});
      Leave();
    }
    batch->Proceed();
  }

 private:
  friend class Gate;

  void Arrive(grpc::ServerContextBase& context, google::protobuf::Message* request) {
    call_ = context.c_call();
    trace_.request_id = RequestIdFrom(HeaderOf(context, kRequestIdHeader));
    trace_.context = TraceContext::From(HeaderOf(context, kTraceparentHeader),
                                        HeaderOf(context, kTracestateHeader));
    if (const auto deadline = context.deadline(); deadline != decltype(deadline)::max()) {
      trace_.deadline = absl::FromChrono(deadline);
    }
    arrived_ = absl::Now();
    const auto found = gate_.rules_.find(info_.method());
    const Rule* rule = found == gate_.rules_.end() ? nullptr : found->second;
    refusal_ = Judge(context, rule);
    if (rule != nullptr && rule->audited && !caller_.user.empty()) {
      audit_ = AuditEntry::Of(rule->rpc, request);
    }
    // A call made for another is within that one's limit, and refusing it would waste that work.
    const bool is_hop = caller_.trusted && !HeaderOf(context, kHopHeader).empty();

    const MutexLock lock(gate_.mutex_);
    if (refusal_.ok() && !is_hop) refusal_ = TakeRoom();
    if (!refusal_.ok() && request != nullptr) request->Clear();
    gate_.interceptors_[call_] = this;
    inside_ = true;
    if (authorization_.empty()) return;
    const bool is_current = generation_ == gate_.checked_generation_;
    gate_.recheck_time_ =
        std::min(gate_.recheck_time_, is_current ? caller_.expires : absl::InfinitePast());
  }

  void NoteUnsent(const grpc::ByteBuffer& message) {
    // It is held as a message and as bytes, here and by the service that it came from.
    constexpr int64_t kCopies = 4;
    unsent_since_micros_ = absl::ToUnixMicros(absl::Now());
    unsent_bytes_ = kCopies * static_cast<int64_t>(message.Length());
  }

  absl::Status Judge(const grpc::ServerContextBase& context, const Rule* rule) {
    if (rule != nullptr && rule->need == Need::kNothing) return absl::OkStatus();
    generation_ = gate_.identities_.generation();
    const absl::string_view authorization = HeaderOf(context, "authorization");
    ASSIGN_OR_RETURN(caller_, gate_.identities_.Authenticate(authorization, arrived_));
    if (rule == nullptr) {
      return absl::PermissionDeniedError(
          absl::StrCat(info_.method(), " has no access rule, so nobody may call it"));
    }
    RETURN_IF_ERROR(CheckRule(*rule, caller_));
    if (rule->need == Need::kService && gate_.options_.mutual_tls && LacksCertificate(context)) {
      return absl::PermissionDeniedError("this call needs a client certificate (--tls-mutual)");
    }
    if (is_stream_ && !caller_.trusted) authorization_ = std::string(authorization);
    return absl::OkStatus();
  }

  absl::Status TakeRoom() ABSL_EXCLUSIVE_LOCKS_REQUIRED(gate_.mutex_) {
    int& count = is_stream_ ? gate_.streams_ : gate_.calls_;
    const int limit = is_stream_ ? gate_.options_.max_streams : gate_.options_.max_calls;
    if (count >= limit) {
      const char* kind = is_stream_ ? "streams" : "calls";
      return absl::ResourceExhaustedError(
          absl::StrCat("the server has ", limit, " ", kind,
                       " in flight, which is its limit (--grpc-max-", kind, "); try again later"));
    }
    ++count;
    room_ = &count;
    return absl::OkStatus();
  }

  void Report(const absl::Status& outcome) const {
    if (audit_) audit_->Write(caller_.user, outcome, trace_);
    if (absl::IsInternal(outcome) || absl::IsDataLoss(outcome) || absl::IsUnknown(outcome)) {
      log::Warning("a call failed", {{"method", info_.method()},
                                     {"user", caller_.user},
                                     {"error", outcome},
                                     {"request_id", trace_.request_id},
                                     {"trace_id", trace_.context.trace_id()}});
    }
    log::Debug("call ended", {{"method", info_.method()},
                              {"user", caller_.user},
                              {"outcome", absl::StatusCodeToString(outcome.code())},
                              {"request_id", trace_.request_id},
                              {"trace_id", trace_.context.trace_id()},
                              {"timeout", absl::FormatDuration(trace_.deadline - arrived_)}});
  }

  void Leave() {
    if (!std::exchange(inside_, false)) return;
    const MutexLock lock(gate_.mutex_);
    if (room_ != nullptr) --*room_;
    gate_.interceptors_.erase(call_);
  }

  Gate& gate_;
  RpcInfo& info_;
  const bool is_stream_;
  bool inside_ = false;
  bool has_request_ = false;

  // Set on arrival.
  grpc_call* call_ = nullptr;
  absl::Time arrived_;
  Trace trace_;
  Caller caller_;
  absl::Status refusal_;
  int* room_ = nullptr;
  std::optional<AuditEntry> audit_;
  // Of a user's stream.
  std::string authorization_;
  // That of the identities when it was last checked. After arrival, guarded by the gate's lock.
  uint64_t generation_ = 0;
  // Of a user's stream: what its message costs until the client has taken it.
  std::atomic<int64_t> unsent_bytes_ = 0;
  std::atomic<int64_t> unsent_since_micros_ = 0;
};

class Gate::Factory : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit Factory(Gate& gate) : gate_(gate) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(RpcInfo* info) override {
    // A method that the server lacks has no name, and no handler but gRPC's own.
    const absl::string_view method = absl::NullSafeStringView(info->method());
    if (!absl::StartsWith(method, "/") || absl::StartsWith(method, "/grpc.health.")) return nullptr;
    if (absl::StartsWith(method, "/grpc.reflection."))
      return new ReflectionLimiter(reflecting_, *info);
    return new AuthInterceptor(gate_, *info);
  }

 private:
  Gate& gate_;
  std::atomic<int> reflecting_ = 0;
};

Gate::Gate(Identities& identities, const Options& options)
    : identities_(identities), options_(options) {
  for (const Rule& rule : options_.rules) rules_["/" + rule.rpc] = &rule;
}

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> Gate::MakeInterceptors() {
  return std::make_unique<Factory>(*this);
}

const Gate::AuthInterceptor* Gate::Find(const grpc::ServerContextBase& context) const {
  const auto found = interceptors_.find(const_cast<grpc::ServerContextBase&>(context).c_call());
  return found == interceptors_.end() ? nullptr : found->second;
}

absl::StatusOr<Caller> Gate::CallerOf(const grpc::ServerContextBase& context) const {
  const MutexLock lock(mutex_);
  const AuthInterceptor* call = Find(context);
  if (call == nullptr) return absl::PermissionDeniedError("the call has not been judged");
  RETURN_IF_ERROR(call->refusal_);
  return call->caller_;
}

Trace Gate::TraceOf(const grpc::ServerContextBase& context) const {
  const MutexLock lock(mutex_);
  const AuthInterceptor* call = Find(context);
  return call == nullptr ? Trace() : call->trace_;
}

void Gate::ShedStalledStreams(absl::Time now) {
  constexpr absl::Duration kStall = absl::Seconds(1);
  std::vector<grpc_call*> shed;
  {
    const MutexLock lock(mutex_);
    std::vector<std::tuple<absl::Time, int64_t, grpc_call*>> waiting;
    int64_t total = 0;
    for (const auto& [call, interceptor] : interceptors_) {
      const int64_t bytes = interceptor->unsent_bytes_;
      if (bytes == 0) continue;
      total += bytes;
      waiting.emplace_back(absl::FromUnixMicros(interceptor->unsent_since_micros_), bytes, call);
    }
    std::ranges::sort(waiting);
    for (const auto& [since, bytes, call] : waiting) {
      if (total <= options_.max_buffered_bytes || now - since < kStall) break;
      total -= bytes;
      grpc_call_ref(call);
      shed.push_back(call);
    }
  }
  if (shed.empty()) return;
  log::Warning("ending streams that are not read", {{"streams", shed.size()}});
  for (grpc_call* call : shed) {
    EndCall(call, absl::UnavailableError("the stream was not read, and the server needs its memory "
                                         "(--grpc-max-buffered-bytes); resume it"));
    grpc_call_unref(call);
  }
}

void Gate::RecheckStreams(absl::Time now) {
  struct OpenStream {
    grpc_call* call;
    Caller before;
  };
  // By credentials. Checking them and ending calls must both happen outside the lock.
  std::map<std::string, std::vector<OpenStream>> to_check;
  {
    const uint64_t generation = identities_.generation();
    const MutexLock lock(mutex_);
    if (std::exchange(checked_generation_, generation) == generation && now < recheck_time_) return;
    recheck_time_ = absl::InfiniteFuture();
    for (const auto& [call, interceptor] : interceptors_) {
      if (interceptor->authorization_.empty()) continue;
      recheck_time_ = std::min(recheck_time_, interceptor->caller_.expires);
      const bool changed = std::exchange(interceptor->generation_, generation) != generation;
      if (!changed && now < interceptor->caller_.expires) continue;
      grpc_call_ref(call);
      to_check[interceptor->authorization_].push_back({call, interceptor->caller_});
    }
  }
  for (const auto& [authorization, streams] : to_check) {
    const absl::StatusOr<Caller> caller = identities_.Authenticate(authorization, now);
    for (const auto& [call, before] : streams) {
      if (!caller.ok()) {
        EndCall(call, caller.status());
      } else if (caller->roles != before.roles || caller->expires != before.expires) {
        EndCall(call, absl::UnavailableError("the caller's rights have changed; call again"));
      }
      grpc_call_unref(call);
    }
  }
}

}  // namespace slipway

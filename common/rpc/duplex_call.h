#pragma once

#include <grpcpp/support/server_callback.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "common/base/mutex.h"
#include "common/rpc/status.h"
#include "common/rpc/trace.h"

namespace slipway {

// The server's end of a stream in both directions, for a handler that blocks on a thread of its
// own. Unlike gRPC's synchronous one, it can end while the caller may still send.
template <typename Request, typename Response>
class DuplexCall : public grpc::ServerBidiReactor<Request, Response> {
 public:
  using Handler = std::function<absl::Status(DuplexCall&)>;

  // The call ends with the handler's result.
  static DuplexCall* Start(Handler handler) {
    auto* const call = new DuplexCall();
    std::thread([call, handler = std::move(handler), trace = Trace::Current()] {
      const TraceScope scope(trace);
      call->Finish(ToGrpc(handler(*call)));
    }).detach();
    return call;
  }

  static DuplexCall* Refuse(const absl::Status& status) {
    auto* const call = new DuplexCall();
    call->Finish(ToGrpc(status));
    return call;
  }

  // Nothing once the caller has sent all or has left, or after StopReading. One thread may read
  // while another writes.
  std::optional<Request> Read() {
    MutexLock lock(mutex_);
    if (has_stopped_reading_) return std::nullopt;
    read_.reset();
    lock.unlock();
    this->StartRead(&request_);
    lock.lock();
    changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return read_.has_value() || has_stopped_reading_;
    });
    return read_.value_or(false) ? std::optional(std::move(request_)) : std::nullopt;
  }

  void StopReading() {
    const MutexLock lock(mutex_);
    has_stopped_reading_ = true;
    changed_.notify_all();
  }

  // False once the caller has left.
  bool Write(const Response& response) {
    this->StartWrite(&response);
    MutexLock lock(mutex_);
    changed_.wait(lock,
                  [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return written_.has_value(); });
    return std::exchange(written_, std::nullopt).value_or(false);
  }

  // Has `action` run when the caller leaves, or now if it has, in place of any earlier one.
  void OnCallerGone(std::function<void()> action) {
    const MutexLock lock(mutex_);
    on_gone_ = std::move(action);
    if (is_cancelled_ && on_gone_) on_gone_();
  }

 private:
  DuplexCall() = default;

  void OnReadDone(bool ok) override {
    const MutexLock lock(mutex_);
    read_ = ok;
    changed_.notify_all();
  }

  void OnWriteDone(bool ok) override {
    const MutexLock lock(mutex_);
    written_ = ok;
    changed_.notify_all();
  }

  void OnCancel() override {
    const MutexLock lock(mutex_);
    is_cancelled_ = true;
    if (on_gone_) on_gone_();
  }

  void OnDone() override { delete this; }

  Request request_;
  Mutex mutex_;
  std::condition_variable changed_;
  std::optional<bool> read_ ABSL_GUARDED_BY(mutex_);
  std::optional<bool> written_ ABSL_GUARDED_BY(mutex_);
  bool has_stopped_reading_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_cancelled_ ABSL_GUARDED_BY(mutex_) = false;
  std::function<void()> on_gone_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway

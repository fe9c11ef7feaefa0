#include "common/rpc/stream_keeper.h"

#include <grpcpp/client_context.h>

#include <chrono>

#include "common/base/backoff.h"

namespace slipway {

void StreamKeeper::Start(Call call) {
  const MutexLock lock(mutex_);
  stopped_ = false;
  thread_ = std::thread([this, call = std::move(call)] { Run(call); });
}

void StreamKeeper::Interrupt() {
  const MutexLock lock(mutex_);
  if (context_ != nullptr) context_->TryCancel();
}

void StreamKeeper::Stop() {
  {
    const MutexLock lock(mutex_);
    stopped_ = true;
  }
  stopping_.notify_one();
  Interrupt();
  if (thread_.joinable()) thread_.join();
}

void StreamKeeper::Run(const Call& call) {
  // A call that lasted so long did not fail to connect.
  constexpr std::chrono::seconds kLasting(5);
  Backoff backoff({.first = absl::Milliseconds(20), .longest = absl::Milliseconds(500)});
  MutexLock lock(mutex_);
  while (!stopped_) {
    grpc::ClientContext context;
    context_ = &context;
    lock.unlock();
    const auto began = std::chrono::steady_clock::now();
    call(context);
    if (std::chrono::steady_clock::now() - began > kLasting) backoff.Reset();
    lock.lock();
    context_ = nullptr;
    stopping_.wait_for(lock, absl::ToChronoMilliseconds(backoff.Next()),
                       [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return stopped_; });
  }
}

}  // namespace slipway

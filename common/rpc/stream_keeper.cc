#include "common/rpc/stream_keeper.h"

#include <grpcpp/client_context.h>

#include <algorithm>
#include <chrono>

namespace slipway {

void StreamKeeper::Start(Call call) {
  stopped_ = false;
  thread_ = std::thread([this, call = std::move(call)] { Run(call); });
}

void StreamKeeper::Interrupt() {
  const std::lock_guard lock(mutex_);
  if (context_ != nullptr) context_->TryCancel();
}

void StreamKeeper::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  stopping_.notify_one();
  Interrupt();
  if (thread_.joinable()) thread_.join();
}

void StreamKeeper::Run(const Call& call) {
  constexpr std::chrono::milliseconds kFirstPause(20);
  constexpr std::chrono::milliseconds kLongestPause(500);
  std::chrono::milliseconds pause = kFirstPause;
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    grpc::ClientContext context;
    context_ = &context;
    lock.unlock();
    const auto began = std::chrono::steady_clock::now();
    call(context);
    const bool lasted = std::chrono::steady_clock::now() - began > 10 * kLongestPause;
    pause = lasted ? kFirstPause : std::min(pause * 2, kLongestPause);
    lock.lock();
    context_ = nullptr;
    stopping_.wait_for(lock, pause, [this] { return stopped_; });
  }
}

}  // namespace slipway

#include "common/rpc/queue_thread.h"

#include <utility>

namespace slipway {

QueueThread::QueueThread(std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)), thread_([this] {
        void* tag = nullptr;
        bool ok = false;
        while (queue_->Next(&tag, &ok)) {
          // A copy, since it may delete its owner.
          const Completion completion = *static_cast<Completion*>(tag);
          completion(ok);
        }
      }) {}

QueueThread::~QueueThread() {
  queue_->Shutdown();
  thread_.join();
}

void QueueThread::Post(std::function<void()> task) {
  const MutexLock lock(mutex_);
  if (posted_.empty()) alarm_.Set(queue_.get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), &on_alarm_);
  posted_.push_back(std::move(task));
}

void QueueThread::RunPosted() {
  MutexLock lock(mutex_);
  const auto tasks = std::exchange(posted_, {});
  lock.unlock();
  for (const auto& task : tasks) task();
}

}  // namespace slipway

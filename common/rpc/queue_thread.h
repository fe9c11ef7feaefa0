#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "common/base/mutex.h"

namespace slipway {

// A gRPC completion queue and the thread that serves it. The thread's own writes complete without
// waking another, which makes many small ones cheap.
class QueueThread {
 public:
  // Every tag on the queue points to one of these. It may delete its owner.
  using Completion = std::function<void(bool ok)>;

  explicit QueueThread(std::unique_ptr<grpc::ServerCompletionQueue> queue);
  // Only after the server has shut down, and with nothing left that would start an operation.
  ~QueueThread();

  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // Runs `task` on the thread, after those posted before it. Thread-safe.
  void Post(std::function<void()> task);

 private:
  void RunPosted();

  const std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  Completion on_alarm_ = [this](bool /*ok*/) { RunPosted(); };
  Mutex mutex_;
  // Is set while anything is posted.
  grpc::Alarm alarm_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::function<void()>> posted_ ABSL_GUARDED_BY(mutex_);
  std::thread thread_;
};

}  // namespace slipway

#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "common/base/mutex.h"

namespace grpc {
class ClientContext;
}

namespace slipway {

// Keeps a long call to another service open: on a thread of its own, it makes the call again
// whenever it ends, after a pause that grows while calls keep ending quickly. Thread-safe.
class StreamKeeper {
 public:
  // Makes one call with the given context, and returns when that has ended.
  using Call = std::function<void(grpc::ClientContext&)>;

  ~StreamKeeper() { Stop(); }

  void Start(Call call);

  // Cancels the present call, if there is one. Another follows.
  void Interrupt();

  // Cancels the present call, and waits for it.
  void Stop();

 private:
  void Run(const Call& call);

  Mutex mutex_;
  std::condition_variable stopping_;
  grpc::ClientContext* context_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace slipway

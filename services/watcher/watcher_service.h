#pragma once

#include <condition_variable>
#include <deque>

#include "common/auth/authenticator.h"
#include "common/base/mutex.h"
#include "common/rpc/link.h"
#include "common/rpc/queue_thread.h"
#include "services/watcher/hub.h"
#include "slipway/internal/v1/event_log_service.grpc.pb.h"
#include "slipway/v1/watcher_service.grpc.pb.h"

namespace slipway::watcher {

// slipway.v1.StatusWatcherService, with no thread for a subscriber. Replays are read through
// `event_log`.
//
// Watches take a few threads in turn, and each is written to by its own. With the callback API
// every message would wake another thread, and Debian's gRPC would search all open calls for it.
class WatcherService : public v1::StatusWatcherService::AsyncService {
 public:
  WatcherService(const Authenticator& authenticator, Hub& hub, Link event_log)
      : authenticator_(authenticator), hub_(hub), log_(std::move(event_log)) {}

  void AddQueues(grpc::ServerBuilder& builder);
  // Takes calls from now until the server shuts down.
  void Start();
  // Waits until every watch is gone.
  void Drain();

 private:
  class Watch;

  void AwaitCall(QueueThread& acceptor);
  void Forget(Watch* watch);

  const Authenticator& authenticator_;
  Hub& hub_;
  Peer<internal::v1::EventLogService> log_;

  Mutex mutex_;
  std::condition_variable drained_;
  // Including those that await their call.
  size_t watches_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t turn_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<QueueThread> writers_;
  // Calls are authenticated on these, which may mean a wait for the identity provider.
  std::deque<QueueThread> acceptors_;
};

}  // namespace slipway::watcher

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "common/base/mutex.h"
#include "common/event/event_loop.h"
#include "common/rpc/link.h"
#include "common/rpc/stream_keeper.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::internal::v1 {
class SubmitterService;
}  // namespace slipway::internal::v1

namespace slipway::experiment {

// What one target has, as its submitter tells it. Thread-safe.
class CapacityFeed {
 public:
  // Called on the feed's own thread.
  struct Events {
    // The first change of a connection has every node.
    std::function<void(internal::v1::WatchCapacityResponse change, bool is_first)> changed;
    // A connection has ended, or could not be made. The feed goes on trying.
    std::function<void(const absl::Status&)> disconnected;
  };

  virtual ~CapacityFeed() = default;

  virtual void Start(Events events) = 0;
  // No event is called once it has returned.
  virtual void Stop() = 0;
  // Delivered in the background, unless a later one replaces it. It may be lost, but only with the
  // connection.
  virtual void ShowDemand(internal::v1::ShowDemandRequest demand) = 0;
};

// One over gRPC.
class RemoteCapacityFeed : public CapacityFeed {
 public:
  explicit RemoteCapacityFeed(const Link& link);
  ~RemoteCapacityFeed() override;

  void Start(Events events) override;
  void Stop() override;
  void ShowDemand(internal::v1::ShowDemandRequest demand) override;

 private:
  absl::Status Read(grpc::ClientContext& context, const Events& events);
  void SendDemand();

  const std::unique_ptr<Peer<internal::v1::SubmitterService>> submitter_;
  Mutex mutex_;
  std::optional<internal::v1::ShowDemandRequest> unsent_ ABSL_GUARDED_BY(mutex_);
  StreamKeeper reader_;
  EventLoop sender_;
};

}  // namespace slipway::experiment

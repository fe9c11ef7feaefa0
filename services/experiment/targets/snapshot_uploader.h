#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "common/rpc/link.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::internal::v1 {
class SnapshotSinkService;
}  // namespace slipway::internal::v1

namespace slipway::experiment {

// Takes snapshots to one submitter, on a thread of its own and in small pieces, so that a slow link
// holds up only the orders that need them. Thread-safe.
class SnapshotUploader {
 public:
  // Gives the archive of a snapshot.
  using Archives = std::function<absl::StatusOr<std::string>(const std::string& id)>;

  // Called on its thread.
  struct Events {
    // The order may go ahead. If its snapshot did not arrive, the attempt fails for lack of it.
    std::function<void(internal::v1::Order)> ready;
    // The order has been waiting for a while.
    std::function<void(const internal::v1::Order&)> slow;
    // The submitter is away, and all orders have been dropped.
    std::function<void()> broken;
  };

  SnapshotUploader(const Link& link, Archives archives);
  ~SnapshotUploader();

  void Start(Events events);
  // Drops the orders that wait. No event is called once it has returned, and Start may follow.
  void Stop();

  // Takes an order to start an attempt that names a snapshot.
  void Add(internal::v1::Order order);

 private:
  struct Waiting {
    internal::v1::Order order;
    absl::Time since;
    bool told = false;
  };
  // A snapshot that the submitter lacks.
  struct Upload {
    std::string id;
    std::vector<Waiting> orders;
    // Read once its turn has come.
    std::string archive;
    size_t sent = 0;
  };

  void Run();
  absl::Status Admit(internal::v1::Order order);
  absl::Status SendPiece();
  void TellOfWaits();
  absl::Status Keep(const std::string& id, const Upload* upload);

  const std::unique_ptr<Peer<internal::v1::SnapshotSinkService>> sink_;
  const Archives archives_;
  Events events_;
  // Only the thread touches them. The first is under way.
  std::deque<Upload> uploads_;

  Mutex mutex_;
  std::condition_variable changed_;
  std::deque<internal::v1::Order> arrivals_ ABSL_GUARDED_BY(mutex_);
  grpc::ClientContext* call_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace slipway::experiment

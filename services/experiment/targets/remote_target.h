#pragma once

#include <condition_variable>
#include <deque>
#include <thread>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/backoff.h"
#include "common/base/mutex.h"
#include "common/rpc/link.h"
#include "common/rpc/stream_keeper.h"
#include "services/experiment/targets/snapshot_uploader.h"
#include "services/experiment/targets/target.h"

namespace grpc {
class Status;
}

namespace slipway::internal::v1 {
class SubmitterService;
}  // namespace slipway::internal::v1

namespace slipway::experiment {

// A Target over gRPC: one thread reads observations, and one sends orders, all that have gathered
// during a call in the next, so that they share the submitter's sync to disk.
class RemoteTarget : public Target {
 public:
  RemoteTarget(const Link& link, SnapshotUploader::Archives archives);
  ~RemoteTarget() override;

  void Connect(std::function<internal::v1::Leader()> leader, Events events) override;
  void Disconnect() override;
  void Send(internal::v1::Order order) override;
  void SendLiveExperiments(std::vector<std::string> experiment_ids) override;
  void Reconnect() override;

 private:
  static constexpr BackoffPolicy kRefusalBackoff = {absl::Seconds(2), absl::Seconds(30)};

  using Request =
      std::variant<internal::v1::ApplyOrdersRequest, internal::v1::CollectOrphansRequest>;

  void Enqueue(internal::v1::Order order);
  void Observe(grpc::ClientContext& context);
  absl::Status ReadObservations(grpc::ClientContext& context);
  absl::Status Refusal();
  void SendUntilDisconnected();
  absl::Status Deliver(internal::v1::ApplyOrdersRequest& request);
  absl::Status Deliver(internal::v1::CollectOrphansRequest& request);
  // Makes one call, which Disconnect can end.
  absl::Status Invoke(absl::FunctionRef<grpc::Status(grpc::ClientContext*)> call);

  const std::unique_ptr<Peer<internal::v1::SubmitterService>> submitter_;
  std::function<internal::v1::Leader()> leader_;
  Events events_;

  Mutex mutex_;
  std::condition_variable changed_;
  std::deque<Request> requests_ ABSL_GUARDED_BY(mutex_);
  // The size of the last of `requests_`.
  size_t open_batch_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  // A submitter that answers but fails its orders, as with a full disk, counts as away for a
  // time, which grows while it goes on failing them.
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_);
  absl::Time refusal_ends_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  Backoff refusal_backoff_ ABSL_GUARDED_BY(mutex_){kRefusalBackoff};
  grpc::ClientContext* call_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool disconnected_ ABSL_GUARDED_BY(mutex_) = false;

  StreamKeeper observer_;
  std::thread sender_;
  SnapshotUploader uploader_;
};

}  // namespace slipway::experiment

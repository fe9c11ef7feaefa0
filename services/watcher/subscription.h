#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "common/spec/filter.h"
#include "slipway/internal/v1/event_log_service.pb.h"
#include "slipway/v1/watcher_service.pb.h"

namespace slipway::watcher {

using EventPtr = std::shared_ptr<const v1::Event>;

// One subscriber's place in the event log. Thread-safe.
//
// Events reach it by two ways. The hub offers it every event after `live_from_`, into a bounded
// queue; anything before that it fetches from the log, page by page. A replay starts with a cursor
// before `live_from_`. A subscriber that falls behind has its queue dropped and `live_from_` moved
// up, so that it too catches up from the log, at its own pace.
class Subscription {
 public:
  // The subscriber's stream, and the log. It has one operation under way at a time, and none after
  // Finish. Arguments stay valid until the completion.
  class Port {
   public:
    virtual ~Port() = default;
    // Completed by OnFetched.
    virtual void Fetch(const internal::v1::ListEventsRequest& request) = 0;
    // Completed by OnWritten.
    virtual void Write(const v1::WatchExperimentsResponse& response) = 0;
    virtual void Finish(const absl::Status& status) = 0;
  };

  static constexpr size_t kMaxQueuedEvents = 512;

  // It shows only the namespaces that are `visible`, or with none all of them.
  // `expression` is the request's `filter`, parsed.
  Subscription(v1::WatchExperimentsRequest filter, Port& port,
               std::vector<std::string> visible = {}, Filter expression = {});

  const std::string& experiment_id() const { return filter_.experiment_id(); }

  // These four only take note, and are quick. Pump acts on them.
  // Returns whether the event concerns this subscriber.
  bool Offer(const EventPtr& event);
  // Events up to `sequence` will not be offered.
  void SkipTo(uint64_t sequence);
  // Every event up to `sequence` has been offered: say so, if there is nothing else to say.
  void Bookmark(uint64_t sequence);
  void End(const absl::Status& status);

  // Starts the next operation, unless one is under way.
  void Pump();

  void OnFetched(const absl::StatusOr<internal::v1::ListEventsResponse>& page);
  void OnWritten(bool ok);

  // How many events of the log, up to `head`, it has yet to get past.
  uint64_t Lag(uint64_t head) const;

 private:
  enum class Step { kNone, kFetch, kWrite, kFinish };

  Step NextStep() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Take(const v1::Event& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TakePage(const internal::v1::ListEventsResponse& page) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Advance(uint64_t sequence) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool TryNextNamespace() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  bool Matches(const v1::Event& event) const;

  const v1::WatchExperimentsRequest filter_;
  const std::vector<std::string> visible_;
  const Filter expression_;
  Port& port_;

  mutable Mutex mutex_;
  // Everything up to here is sent, or in `response_`. Unset until the log has said when "now" is.
  std::optional<uint64_t> cursor_ ABSL_GUARDED_BY(mutex_);
  uint64_t live_from_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<EventPtr> queue_ ABSL_GUARDED_BY(mutex_);
  std::optional<uint64_t> bookmark_ ABSL_GUARDED_BY(mutex_);
  // The log has accepted the cursor and the experiment.
  bool opened_ ABSL_GUARDED_BY(mutex_) = false;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;
  bool response_due_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<absl::Status> end_ ABSL_GUARDED_BY(mutex_);
  // How far the log was known to reach when that fetch began.
  uint64_t fetch_until_ ABSL_GUARDED_BY(mutex_) = 0;
  // While `busy_`, the port reads these two with no lock, and nothing changes them.
  internal::v1::ListEventsRequest fetch_;
  v1::WatchExperimentsResponse response_;
};

}  // namespace slipway::watcher

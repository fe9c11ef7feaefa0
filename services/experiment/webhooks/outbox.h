#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "common/base/backoff.h"
#include "common/spec/filter.h"
#include "slipway/internal/v1/event_log_service.pb.h"
#include "slipway/v1/webhook_service.pb.h"

namespace slipway::experiment {

// One webhook's place in the event log, and the events that it has yet to deliver. It does no I/O.
//
// An experiment's events go one at a time, and a few experiments' side by side. It holds a bounded
// number, and reads on from the log as they are delivered.
class Outbox {
 public:
  static constexpr size_t kMostAtOnce = 8;
  static constexpr size_t kMostHeld = 256;

  // It goes on from `webhook.status`.
  Outbox(const v1::Webhook& webhook, Filter filter);

  // The dispatcher follows the log for all webhooks, and tells each of the events that may be its.
  void Notice(const v1::Event& event);
  // It has told of all up to `sequence`.
  void SkipTo(uint64_t sequence);
  // It may have missed some.
  void Recheck() { has_unread_ = true; }

  // What to read from the log now, if anything.
  std::optional<internal::v1::ListEventsRequest> WantedPage() const;
  // Takes the log's answer. Returns an error that is worth another try.
  absl::Status TakePage(const absl::StatusOr<internal::v1::ListEventsResponse>& page,
                        absl::Time now);

  // An event to send now, if any. It is then under way until OnDelivered or OnFailed.
  const v1::Event* TakeDue(absl::Time now);
  void OnDelivered(uint64_t sequence, absl::Time now);
  // The receiver may have asked for a `least_delay`.
  void OnFailed(uint64_t sequence, std::string error, absl::Duration least_delay, absl::Time now);
  // When the first that has failed is due again.
  absl::Time RetryTime() const;

  // Whether it is of one experiment, and has delivered all that there will be.
  bool is_finished() const { return has_ended_ && held_.empty(); }

  v1::WebhookStatus Status() const;

 private:
  static constexpr BackoffPolicy kRetries{absl::Seconds(1), absl::Minutes(10), /*jitter=*/0.2};

  struct Delivery {
    v1::Event event;
    // The cursor from which the log gives this event first.
    uint64_t cursor = 0;
    bool is_under_way = false;
    Backoff backoff{kRetries};
    // These three are set once it has failed.
    std::string error;
    absl::Time failing_since;
    absl::Time due = absl::InfinitePast();
  };

  bool Wants(const v1::Event& event) const;

  const std::string name_space_;
  const std::string experiment_id_;
  const Filter filter_;
  v1::WebhookStatus status_;
  // All that it wants up to here is held or delivered. For one experiment it is one of that one's
  // own events, which outlast the floor of the log.
  uint64_t read_ = 0;
  bool has_unread_ = true;
  bool has_ended_ = false;
  // By sequence.
  std::map<uint64_t, Delivery> held_;
};

}  // namespace slipway::experiment

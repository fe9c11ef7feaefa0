#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/backoff.h"
#include "common/spec/filter.h"
#include "services/experiment/model/catalog_entries.pb.h"
#include "slipway/internal/v1/event_log_service.pb.h"

namespace slipway::experiment {

// One webhook's place in the event log, and the events that it has yet to deliver. It does no I/O.
//
// An experiment's events go one at a time, and a few experiments' side by side. It holds only the
// next few of each, and reads the rest again later, so the log moves on past one that fails.
class Outbox {
 public:
  static constexpr size_t kMostAtOnce = 8;

  // It goes on from `webhook.cursor`.
  Outbox(const StoredWebhook& webhook, Filter filter);

  // The dispatcher follows the log for all webhooks, and tells each of the events that may be its.
  void Notice(const v1::Event& event);
  // It has told of all up to `sequence`.
  void SkipTo(uint64_t sequence);
  // It may have missed some.
  void Recheck() { has_unread_ = true; }

  // What to read from the log now, if anything.
  std::optional<internal::v1::ListEventsRequest> WantedPage() const;
  // Takes the log's answer to that. Returns an error that is worth another try.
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
  bool is_finished() const { return has_ended_ && backlogs_.empty(); }

  WebhookCursor Cursor() const;
  v1::WebhookStatus Status() const;

 private:
  static constexpr size_t kMostBacklogs = 256;
  static constexpr size_t kMostInBacklog = 8;
  static constexpr BackoffPolicy kRetries{absl::Seconds(1), absl::Minutes(10), /*jitter=*/0.2};

  // What one experiment is owed.
  struct Backlog {
    std::string experiment_id;
    // Its events up to here are delivered.
    uint64_t delivered = 0;
    std::deque<v1::Event> events;
    // Set if the log may have more after `events`: where to read them from.
    std::optional<uint64_t> reread_after;
    // The rest is about the first of `events`.
    bool is_under_way = false;
    Backoff backoff{kRetries};
    std::string error;
    absl::Time failing_since;
    absl::Time due = absl::InfinitePast();
  };
  using Backlogs = std::list<Backlog>;

  bool Wants(const v1::Event& event) const;
  // The one among those that are served which has to read on, if any.
  Backlogs::const_iterator Drained() const;
  Backlogs::iterator UnderWay(uint64_t sequence);
  void Hold(const v1::Event& event);
  void TakeNews(const internal::v1::ListEventsResponse& page);
  void Refill(Backlog& backlog, const internal::v1::ListEventsResponse& page) const;

  const std::string name_space_;
  const std::string experiment_id_;
  const Filter filter_;
  v1::WebhookStatus status_;
  // All that it wants up to here is delivered, or in a backlog. For one experiment it is one of
  // that one's own events, which outlast the floor of the log.
  uint64_t read_ = 0;
  bool has_unread_ = true;
  bool has_ended_ = false;
  // Oldest first. Only the first few are served.
  Backlogs backlogs_;
};

}  // namespace slipway::experiment

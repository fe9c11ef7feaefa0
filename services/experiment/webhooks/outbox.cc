#include "services/experiment/webhooks/outbox.h"

#include <algorithm>
#include <utility>

#include "common/base/proto_time.h"
#include "common/spec/events.h"

namespace slipway::experiment {

Outbox::Outbox(const StoredWebhook& webhook, Filter filter)
    : name_space_(webhook.shown().namespace_()),
      experiment_id_(webhook.shown().experiment_id()),
      filter_(std::move(filter)),
      status_(webhook.shown().status()),
      read_(webhook.cursor().read()) {
  for (const auto& [id, delivered] : webhook.cursor().owed()) {
    backlogs_.push_back({.experiment_id = id, .delivered = delivered, .reread_after = delivered});
  }
  backlogs_.sort(
      [](const Backlog& one, const Backlog& other) { return one.delivered < other.delivered; });
}

bool Outbox::Wants(const v1::Event& event) const {
  return event.namespace_() == name_space_ && Matches(filter_, event);
}

void Outbox::Notice(const v1::Event& event) {
  if (event.sequence() <= read_ || (experiment_id_.empty() && !Wants(event))) return;
  SkipTo(event.sequence() - 1);
  has_unread_ = true;
}

void Outbox::SkipTo(uint64_t sequence) {
  if (!has_unread_ && experiment_id_.empty()) read_ = std::max(read_, sequence);
}

Outbox::Backlogs::const_iterator Outbox::Drained() const {
  auto backlog = backlogs_.begin();
  for (size_t served = 0; served < kMostAtOnce && backlog != backlogs_.end(); ++served, ++backlog) {
    if (backlog->events.empty()) return backlog;
  }
  return backlogs_.end();
}

Outbox::Backlogs::iterator Outbox::UnderWay(uint64_t sequence) {
  return std::ranges::find_if(backlogs_, [sequence](const Backlog& backlog) {
    return backlog.is_under_way && backlog.events.front().sequence() == sequence;
  });
}

std::optional<internal::v1::ListEventsRequest> Outbox::WantedPage() const {
  internal::v1::ListEventsRequest request;
  if (const auto drained = Drained(); drained != backlogs_.end()) {
    request.set_after_sequence(drained->reread_after.value_or(0));
    request.set_experiment_id(drained->experiment_id);
    return request;
  }
  if (!has_unread_ || has_ended_ || backlogs_.size() >= kMostBacklogs) return std::nullopt;
  request.set_after_sequence(read_);
  request.set_experiment_id(experiment_id_);
  return request;
}

absl::Status Outbox::TakePage(const absl::StatusOr<internal::v1::ListEventsResponse>& page,
                              absl::Time now) {
  const bool is_gone = absl::IsNotFound(page.status());
  const bool is_too_old = absl::IsOutOfRange(page.status());
  if (!page.ok() && !is_gone && !is_too_old) return page.status();
  const auto drained = std::next(backlogs_.begin(), std::distance(backlogs_.cbegin(), Drained()));
  if (is_gone || (is_too_old && drained == backlogs_.end())) {
    *status_.mutable_gap_time() = ToProto(now);
  }
  // Zero stands for the oldest event that is kept.
  if (drained != backlogs_.end()) {
    if (page.ok()) Refill(*drained, *page);
    if (is_too_old) drained->reread_after = 0;
    if (is_gone || (drained->events.empty() && !drained->reread_after)) backlogs_.erase(drained);
  } else if (page.ok()) {
    TakeNews(*page);
  } else {
    read_ = 0;
    has_ended_ = is_gone;
  }
  return absl::OkStatus();
}

void Outbox::TakeNews(const internal::v1::ListEventsResponse& page) {
  has_ended_ = page.experiment_ended();
  for (const v1::Event& event : page.events()) {
    if (has_ended_) break;
    if (Wants(event)) Hold(event);
    read_ = event.sequence();
    has_ended_ = !experiment_id_.empty() && IsLastStep(event);
  }
  if (experiment_id_.empty()) read_ = page.sequence();
  has_unread_ = page.sequence() < page.head();
}

void Outbox::Hold(const v1::Event& event) {
  auto backlog = std::ranges::find(backlogs_, event.experiment_id(), &Backlog::experiment_id);
  if (backlog == backlogs_.end()) {
    backlog = backlogs_.insert(backlog, {event.experiment_id(), event.sequence() - 1});
  }
  if (backlog->reread_after) return;
  if (backlog->events.size() < kMostInBacklog) {
    backlog->events.push_back(event);
  } else {
    backlog->reread_after = backlog->events.back().sequence();
  }
}

void Outbox::Refill(Backlog& backlog, const internal::v1::ListEventsResponse& page) const {
  backlog.reread_after.reset();
  for (const v1::Event& event : page.events()) {
    if (event.sequence() > read_) return;
    if (event.sequence() > backlog.delivered && Wants(event)) backlog.events.push_back(event);
    if (backlog.events.size() < kMostInBacklog) continue;
    backlog.reread_after = event.sequence();
    return;
  }
  if (page.sequence() < page.head()) backlog.reread_after = page.sequence();
}

const v1::Event* Outbox::TakeDue(absl::Time now) {
  auto backlog = backlogs_.begin();
  for (size_t served = 0; served < kMostAtOnce && backlog != backlogs_.end(); ++served, ++backlog) {
    if (backlog->events.empty() || backlog->is_under_way || backlog->due > now) continue;
    backlog->is_under_way = true;
    return &backlog->events.front();
  }
  return nullptr;
}

void Outbox::OnDelivered(uint64_t sequence, absl::Time now) {
  const auto backlog = UnderWay(sequence);
  backlog->events.pop_front();
  // It goes to the back, so that a busy experiment does not keep its place for ever.
  if (!backlog->events.empty() || backlog->reread_after) {
    backlogs_.push_back({std::move(backlog->experiment_id), sequence, std::move(backlog->events),
                         backlog->reread_after});
  }
  backlogs_.erase(backlog);
  *status_.mutable_delivery_time() = ToProto(now);
  status_.clear_failing_since();
}

void Outbox::OnFailed(uint64_t sequence, std::string error, absl::Duration least_delay,
                      absl::Time now) {
  Backlog& backlog = *UnderWay(sequence);
  if (backlog.error.empty()) {
    // An earlier leader may have seen it fail.
    backlog.failing_since = status_.has_failing_since() ? FromProto(status_.failing_since()) : now;
  }
  backlog.is_under_way = false;
  backlog.error = std::move(error);
  backlog.due = now + std::max(backlog.backoff.Next(), std::min(least_delay, absl::Hours(1)));
}

absl::Time Outbox::RetryTime() const {
  absl::Time first = absl::InfiniteFuture();
  for (const Backlog& backlog : backlogs_) {
    if (!backlog.error.empty() && !backlog.is_under_way) first = std::min(first, backlog.due);
  }
  return first;
}

WebhookCursor Outbox::Cursor() const {
  WebhookCursor cursor;
  cursor.set_read(read_);
  for (const Backlog& backlog : backlogs_) {
    (*cursor.mutable_owed())[backlog.experiment_id] = backlog.delivered;
  }
  return cursor;
}

v1::WebhookStatus Outbox::Status() const {
  v1::WebhookStatus status = status_;
  status.set_sequence(read_);
  for (const Backlog& backlog : backlogs_) {
    status.set_sequence(std::min(status.sequence(), backlog.delivered));
  }
  const auto failed =
      std::ranges::find_if(backlogs_, [](const Backlog& one) { return !one.error.empty(); });
  if (failed != backlogs_.end()) {
    status.set_error(failed->error);
    *status.mutable_failing_since() = ToProto(failed->failing_since);
    *status.mutable_retry_time() = ToProto(failed->due);
  } else if (!status.has_failing_since() || (backlogs_.empty() && !has_unread_)) {
    status.clear_error();
    status.clear_failing_since();
    status.clear_retry_time();
  }
  return status;
}

}  // namespace slipway::experiment

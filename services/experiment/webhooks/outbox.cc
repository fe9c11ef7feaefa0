#include "services/experiment/webhooks/outbox.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/base/proto_time.h"
#include "common/spec/events.h"

namespace slipway::experiment {

Outbox::Outbox(const v1::Webhook& webhook, Filter filter)
    : name_space_(webhook.namespace_()),
      experiment_id_(webhook.experiment_id()),
      filter_(std::move(filter)),
      status_(webhook.status()),
      read_(status_.sequence()) {}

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

std::optional<internal::v1::ListEventsRequest> Outbox::WantedPage() const {
  if (!has_unread_ || has_ended_ || held_.size() >= kMostHeld) return std::nullopt;
  internal::v1::ListEventsRequest request;
  request.set_after_sequence(read_);
  request.set_experiment_id(experiment_id_);
  return request;
}

absl::Status Outbox::TakePage(const absl::StatusOr<internal::v1::ListEventsResponse>& page,
                              absl::Time now) {
  if (absl::IsOutOfRange(page.status()) || absl::IsNotFound(page.status())) {
    *status_.mutable_gap_time() = ToProto(now);
    // Zero stands for the oldest event that is kept.
    read_ = 0;
    has_ended_ = absl::IsNotFound(page.status());
    return absl::OkStatus();
  }
  if (!page.ok()) return page.status();
  has_ended_ = page->experiment_ended();
  for (const v1::Event& event : page->events()) {
    if (has_ended_) break;
    if (Wants(event)) held_.try_emplace(event.sequence(), Delivery{event, read_});
    read_ = event.sequence();
    has_ended_ = !experiment_id_.empty() && IsLastStep(event);
  }
  if (experiment_id_.empty()) read_ = page->sequence();
  has_unread_ = page->sequence() < page->head();
  return absl::OkStatus();
}

const v1::Event* Outbox::TakeDue(absl::Time now) {
  std::set<absl::string_view> experiments;
  for (auto& [sequence, delivery] : held_) {
    if (!experiments.insert(delivery.event.experiment_id()).second) continue;
    if (experiments.size() > kMostAtOnce) break;
    if (delivery.is_under_way || delivery.due > now) continue;
    delivery.is_under_way = true;
    return &delivery.event;
  }
  return nullptr;
}

void Outbox::OnDelivered(uint64_t sequence, absl::Time now) {
  held_.erase(sequence);
  *status_.mutable_delivery_time() = ToProto(now);
  status_.clear_failing_since();
}

void Outbox::OnFailed(uint64_t sequence, std::string error, absl::Duration least_delay,
                      absl::Time now) {
  Delivery& delivery = held_.at(sequence);
  if (delivery.error.empty()) {
    // An earlier leader may have seen it fail.
    delivery.failing_since = status_.has_failing_since() ? FromProto(status_.failing_since()) : now;
  }
  delivery.is_under_way = false;
  delivery.error = std::move(error);
  delivery.due = now + std::max(delivery.backoff.Next(), std::min(least_delay, absl::Hours(1)));
}

absl::Time Outbox::RetryTime() const {
  absl::Time first = absl::InfiniteFuture();
  for (const auto& [sequence, delivery] : held_) {
    if (!delivery.error.empty() && !delivery.is_under_way) first = std::min(first, delivery.due);
  }
  return first;
}

v1::WebhookStatus Outbox::Status() const {
  v1::WebhookStatus status = status_;
  status.set_sequence(held_.empty() ? read_ : held_.begin()->second.cursor);
  const auto failed =
      std::ranges::find_if(held_, [](const auto& entry) { return !entry.second.error.empty(); });
  if (failed != held_.end()) {
    status.set_error(failed->second.error);
    *status.mutable_failing_since() = ToProto(failed->second.failing_since);
    *status.mutable_retry_time() = ToProto(failed->second.due);
  } else if (!status.has_failing_since() || (held_.empty() && !has_unread_)) {
    status.clear_error();
    status.clear_failing_since();
    status.clear_retry_time();
  }
  return status;
}

}  // namespace slipway::experiment

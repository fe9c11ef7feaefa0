#include "services/watcher/subscription.h"

#include <algorithm>
#include <utility>

#include "common/spec/events.h"

namespace slipway::watcher {

Subscription::Subscription(v1::WatchExperimentsRequest filter, Port& port,
                           std::vector<std::string> visible, Filter expression)
    : filter_(std::move(filter)),
      visible_(std::move(visible)),
      expression_(std::move(expression)),
      port_(port) {
  if (filter_.has_after_sequence() || !experiment_id().empty()) cursor_ = filter_.after_sequence();
  fetch_.set_experiment_id(experiment_id());
  fetch_.set_namespace_(visible_.empty() ? filter_.namespace_() : visible_.front());
}

bool Subscription::Offer(const EventPtr& event) {
  // A watch of one experiment must see its last step, even one that its filter hides.
  if (experiment_id().empty() && !Matches(*event)) return false;
  const MutexLock lock(mutex_);
  if (queue_.size() < kMaxQueuedEvents) {
    queue_.push_back(event);
  } else {
    queue_.clear();
    live_from_ = std::max(live_from_, event->sequence());
  }
  return true;
}

void Subscription::SkipTo(uint64_t sequence) {
  const MutexLock lock(mutex_);
  live_from_ = std::max(live_from_, sequence);
}

void Subscription::Bookmark(uint64_t sequence) {
  const MutexLock lock(mutex_);
  bookmark_ = sequence;
}

void Subscription::End(const absl::Status& status) {
  const MutexLock lock(mutex_);
  if (!end_) end_ = status;
}

void Subscription::Pump() {
  MutexLock lock(mutex_);
  if (busy_) return;
  const Step step = NextStep();
  busy_ = step != Step::kNone;
  const absl::Status end = end_.value_or(absl::OkStatus());
  lock.unlock();
  if (step == Step::kFetch) port_.Fetch(fetch_);
  if (step == Step::kWrite) port_.Write(response_);
  if (step == Step::kFinish) port_.Finish(end);
}

Subscription::Step Subscription::NextStep() {
  const bool live = opened_ && *cursor_ >= live_from_;
  if (live && !response_due_ && !end_) {
    // A response stays far below the 4 MiB that clients take.
    constexpr size_t kMaxEventsInResponse = 128;
    const size_t count = std::min(queue_.size(), kMaxEventsInResponse);
    for (size_t index = 0; index < count; ++index) Take(*queue_[index]);
    queue_.erase(queue_.begin(), queue_.begin() + static_cast<ptrdiff_t>(count));
    if (queue_.empty() && bookmark_) {
      Advance(*std::exchange(bookmark_, std::nullopt));
      response_due_ = true;
    }
    if (!response_due_ && !queue_.empty()) return NextStep();
  }
  if (std::exchange(response_due_, false)) {
    response_.set_sequence(*cursor_);
    return Step::kWrite;
  }
  if (end_) return Step::kFinish;
  if (live) return Step::kNone;
  fetch_until_ = live_from_;
  if (cursor_) fetch_.set_after_sequence(*cursor_);
  return Step::kFetch;
}

void Subscription::Take(const v1::Event& event) {
  if (end_ || event.sequence() <= *cursor_) return;
  cursor_ = event.sequence();
  if (Matches(event)) {
    v1::Event& sent = *response_.add_events() = event;
    sent.set_left_filter(!slipway::Matches(expression_, event));
    response_due_ = true;
  }
  if (!experiment_id().empty() && IsLastStep(event)) end_ = absl::OkStatus();
}

void Subscription::Advance(uint64_t sequence) {
  if (!end_) cursor_ = std::max(*cursor_, sequence);
}

void Subscription::OnFetched(const absl::StatusOr<internal::v1::ListEventsResponse>& page) {
  {
    const MutexLock lock(mutex_);
    if (page.ok()) {
      TakePage(*page);
    } else if (!end_ && !(absl::IsNotFound(page.status()) && TryNextNamespace())) {
      end_ = page.status();
    }
    busy_ = false;
  }
  Pump();
}

// The log looks for an experiment in one namespace at a time.
bool Subscription::TryNextNamespace() {
  const auto tried = std::ranges::find(visible_, fetch_.namespace_());
  if (opened_ || visible_.end() - tried < 2) return false;
  fetch_.set_namespace_(tried[1]);
  return true;
}

void Subscription::TakePage(const internal::v1::ListEventsResponse& page) {
  if (!cursor_) cursor_ = page.sequence();
  if (!std::exchange(opened_, true)) {
    live_from_ = std::max(live_from_, page.head());
    response_due_ = true;
  }
  for (const v1::Event& event : page.events()) Take(event);
  Advance(page.sequence());
  if (page.experiment_ended() && !end_) end_ = absl::OkStatus();
  if (page.head() < fetch_until_ && !end_) {
    end_ = absl::OutOfRangeError("the event log has gone back, as after a restore; list again");
  }
}

void Subscription::OnWritten(bool ok) {
  if (!ok) End(absl::CancelledError("the subscriber has gone"));
  {
    const MutexLock lock(mutex_);
    response_ = {};  // Clear() would keep the memory of the largest response so far.
    busy_ = false;
  }
  Pump();
}

uint64_t Subscription::Lag(uint64_t head) const {
  const MutexLock lock(mutex_);
  if (!opened_ || (*cursor_ >= live_from_ && queue_.empty())) return 0;
  const uint64_t reached =
      *cursor_ < live_from_ ? *cursor_ : std::max(*cursor_, queue_.front()->sequence() - 1);
  return head - std::min(head, reached);
}

bool Subscription::Matches(const v1::Event& event) const {
  return (visible_.empty() || std::ranges::count(visible_, event.namespace_()) > 0) &&
         (filter_.namespace_().empty() || filter_.namespace_() == event.namespace_()) &&
         (filter_.phase() == v1::PHASE_UNSPECIFIED || filter_.phase() == event.phase()) &&
         (filter_.tag().empty() || std::ranges::count(event.tags(), filter_.tag()) > 0 ||
          std::ranges::count(event.removed_tags(), filter_.tag()) > 0) &&
         (slipway::Matches(expression_, event) || MatchedBefore(expression_, event));
}

}  // namespace slipway::watcher

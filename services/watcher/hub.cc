#include "services/watcher/hub.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace slipway::watcher {

void Hub::Add(const std::shared_ptr<Subscription>& subscription) {
  {
    const MutexLock lock(mutex_);
    by_experiment_[subscription->experiment_id()].insert(subscription);
    on_count_(++count_);
    subscription->SkipTo(head_.value_or(0));
    if (!closed_.ok()) subscription->End(closed_);
  }
  subscription->Pump();
}

void Hub::Remove(const std::shared_ptr<Subscription>& subscription) {
  const MutexLock lock(mutex_);
  const auto found = by_experiment_.find(subscription->experiment_id());
  if (found == by_experiment_.end()) return;
  count_ -= found->second.erase(subscription);
  on_count_(count_);
  if (found->second.empty()) by_experiment_.erase(found);
}

std::optional<uint64_t> Hub::head() const {
  const MutexLock lock(mutex_);
  return head_;
}

void Hub::Publish(internal::v1::TailEventsResponse response) {
  MutexLock lock(mutex_);
  if (!std::exchange(head_, response.sequence())) {
    Broadcast(lock, [&](Subscription& one) { one.SkipTo(response.sequence()); });
    return;
  }
  Subscriptions concerned;
  for (v1::Event& source : *response.mutable_events()) {
    const auto event = std::make_shared<const v1::Event>(std::move(source));
    for (const std::string& id : {event->experiment_id(), std::string()}) {
      const auto found = by_experiment_.find(id);
      if (found == by_experiment_.end()) continue;
      for (const auto& subscription : found->second) {
        if (subscription->Offer(event)) concerned.insert(subscription);
      }
    }
  }
  lock.unlock();
  for (const auto& subscription : concerned) subscription->Pump();
}

void Hub::SendBookmarks(size_t part, size_t parts) {
  std::vector<std::shared_ptr<Subscription>> some;
  MutexLock lock(mutex_);
  for (size_t bucket = part; bucket < by_experiment_.bucket_count(); bucket += parts) {
    for (auto entry = by_experiment_.begin(bucket); entry != by_experiment_.end(bucket); ++entry) {
      some.insert(some.end(), entry->second.begin(), entry->second.end());
    }
  }
  for (const auto& subscription : some) subscription->Bookmark(head_.value_or(0));
  lock.unlock();
  for (const auto& subscription : some) subscription->Pump();
}

size_t Hub::size() const {
  const MutexLock lock(mutex_);
  return count_;
}

void Hub::Reset(const absl::Status& status) {
  MutexLock lock(mutex_);
  head_.reset();
  Broadcast(lock, [&](Subscription& one) { one.End(status); });
}

void Hub::Close(const absl::Status& status) {
  MutexLock lock(mutex_);
  closed_ = status;
  Broadcast(lock, [&](Subscription& one) { one.End(status); });
}

uint64_t Hub::GreatestLag() const {
  const MutexLock lock(mutex_);
  uint64_t lag = 0;
  for (const auto& [id, subscriptions] : by_experiment_) {
    for (const auto& subscription : subscriptions) {
      lag = std::max(lag, subscription->Lag(head_.value_or(0)));
    }
  }
  return lag;
}

void Hub::Broadcast(std::unique_lock<std::mutex>& lock,
                    absl::FunctionRef<void(Subscription&)> note) {
  std::vector<std::shared_ptr<Subscription>> all;
  for (const auto& [id, subscriptions] : by_experiment_) {
    all.insert(all.end(), subscriptions.begin(), subscriptions.end());
  }
  for (const auto& subscription : all) note(*subscription);
  lock.unlock();
  for (const auto& subscription : all) subscription->Pump();
}

}  // namespace slipway::watcher

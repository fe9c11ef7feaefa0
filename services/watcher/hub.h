#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "absl/functional/function_ref.h"
#include "common/base/mutex.h"
#include "services/watcher/subscription.h"

namespace slipway::watcher {

// Fans one tail of the event log out to all subscriptions, and waits for none. An event costs
// nothing for subscriptions to other experiments. Thread-safe.
class Hub {
 public:
  // `on_count` hears the number of subscriptions whenever it changes.
  explicit Hub(std::function<void(size_t)> on_count) : on_count_(std::move(on_count)) {}

  // Starts the subscription.
  void Add(const std::shared_ptr<Subscription>& subscription);
  void Remove(const std::shared_ptr<Subscription>& subscription);

  // The last sequence published, or nothing before the first.
  std::optional<uint64_t> head() const;

  // Takes the next response of the tail.
  void Publish(internal::v1::TailEventsResponse response);

  // To one of so many `parts` of the subscriptions. Each is in one part, unless many come or go.
  void SendBookmarks(size_t part = 0, size_t parts = 1);

  size_t size() const;

  // The log is not the one that was being followed: ends every subscription, and starts afresh.
  void Reset(const absl::Status& status);

  // Ends every subscription, and any that is added later.
  void Close(const absl::Status& status);

  // In events.
  uint64_t GreatestLag() const;

 private:
  using Subscriptions = std::unordered_set<std::shared_ptr<Subscription>>;

  // Calls `note` on every subscription, then releases `lock` and pumps them.
  void Broadcast(std::unique_lock<std::mutex>& lock, absl::FunctionRef<void(Subscription&)> note)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::function<void(size_t)> on_count_;

  mutable Mutex mutex_;
  size_t count_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<uint64_t> head_ ABSL_GUARDED_BY(mutex_);
  absl::Status closed_ ABSL_GUARDED_BY(mutex_);
  // Those that watch all experiments are under the empty id.
  std::unordered_map<std::string, Subscriptions> by_experiment_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::watcher

#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::submitter {

// What a backend last said that its target has, for the streams that carry it. Thread-safe.
class CapacityCache {
 public:
  // What one stream has been sent.
  struct Cursor {
    uint64_t version = 0;
    std::map<std::string, uint64_t> nodes;
  };

  // Replaces the capacity and the given nodes, and removes others, all at once.
  void Publish(internal::v1::Capacity capacity, std::vector<internal::v1::Node> nodes = {},
               const std::vector<std::string>& removed = {});

  // Waits up to `patience` for a change, and returns its messages. Nothing once it is closed.
  std::optional<std::vector<internal::v1::WatchCapacityResponse>> Next(Cursor& cursor,
                                                                       absl::Duration patience);

  void Close();

 private:
  Mutex mutex_;
  std::condition_variable changed_;
  uint64_t version_ ABSL_GUARDED_BY(mutex_) = 0;
  internal::v1::Capacity capacity_ ABSL_GUARDED_BY(mutex_);
  // Each with the version that last changed it.
  std::map<std::string, std::pair<uint64_t, internal::v1::Node>> nodes_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace slipway::submitter

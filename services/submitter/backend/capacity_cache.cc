#include "services/submitter/backend/capacity_cache.h"

#include <utility>

namespace slipway::submitter {

void CapacityCache::Publish(internal::v1::Capacity capacity, std::vector<internal::v1::Node> nodes,
                            const std::vector<std::string>& removed) {
  const MutexLock lock(mutex_);
  ++version_;
  capacity_ = std::move(capacity);
  for (const std::string& name : removed) nodes_.erase(name);
  for (internal::v1::Node& node : nodes) {
    auto& [version, known] = nodes_[node.name()];
    version = version_;
    known = std::move(node);
  }
  changed_.notify_all();
}

std::optional<std::vector<internal::v1::WatchCapacityResponse>> CapacityCache::Next(
    Cursor& cursor, absl::Duration patience) {
  constexpr size_t kFullMessageBytes = 256 << 10;
  MutexLock lock(mutex_);
  changed_.wait_for(lock, absl::ToChronoNanoseconds(patience),
                    [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
                      return closed_ || cursor.version != version_;
                    });
  if (closed_) return std::nullopt;
  std::vector<internal::v1::WatchCapacityResponse> messages;
  if (std::exchange(cursor.version, version_) == version_) return messages;
  messages.emplace_back();
  for (auto sent = cursor.nodes.begin(); sent != cursor.nodes.end();) {
    const bool is_gone = !nodes_.contains(sent->first);
    if (is_gone) messages.back().add_removed_nodes(sent->first);
    sent = is_gone ? cursor.nodes.erase(sent) : std::next(sent);
  }
  size_t bytes = 0;
  for (const auto& [name, entry] : nodes_) {
    if (std::exchange(cursor.nodes[name], entry.first) == entry.first) continue;
    *messages.back().add_nodes() = entry.second;
    bytes += entry.second.ByteSizeLong();
    if (bytes < kFullMessageBytes) continue;
    messages.emplace_back();
    bytes = 0;
  }
  *messages.back().mutable_capacity() = capacity_;
  return messages;
}

void CapacityCache::Close() {
  const MutexLock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace slipway::submitter

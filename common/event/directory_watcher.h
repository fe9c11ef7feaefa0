#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "common/event/event_loop.h"

namespace slipway {

// Tells when a file in a directory has been written to. On a network file system, where inotify
// misses what other machines write, it says so twice a second instead. For the thread of its loop,
// which must be stopped before this is destroyed.
class DirectoryWatcher {
 public:
  // The watch lasts as long as this does.
  using Subscription = std::shared_ptr<void>;

  explicit DirectoryWatcher(EventLoop& loop) : loop_(loop) {}

  // `on_write` may be called needlessly, and must not begin or end a subscription.
  absl::StatusOr<Subscription> Watch(const std::string& directory, std::function<void()> on_write);

 private:
  void Dispatch();
  Subscription Poll(std::function<void()> on_write);
  void PollSoon();

  EventLoop& loop_;
  // Made at first use, since a user may have only so many.
  FileDescriptor inotify_;
  // By watch descriptor, which all subscriptions to one directory share.
  std::map<int, std::list<std::function<void()>>> callbacks_;
  std::list<std::function<void()>> polled_;
  OperationHandle poll_timer_;
};

}  // namespace slipway

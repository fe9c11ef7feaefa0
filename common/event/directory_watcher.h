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

// Tells when a file in a directory has been written to. For the thread of its loop, which must be
// stopped before this is destroyed.
class DirectoryWatcher {
 public:
  // The watch lasts as long as this does.
  using Subscription = std::shared_ptr<void>;

  explicit DirectoryWatcher(EventLoop& loop) : loop_(loop) {}

  // `on_write` may be called needlessly, and must not begin or end a subscription.
  absl::StatusOr<Subscription> Watch(const std::string& directory, std::function<void()> on_write);

 private:
  void Dispatch();

  EventLoop& loop_;
  // Made at first use, since a user may have only so many.
  FileDescriptor inotify_;
  // By watch descriptor, which all subscriptions to one directory share.
  std::map<int, std::list<std::function<void()>>> callbacks_;
};

}  // namespace slipway

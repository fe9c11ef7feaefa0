#include "common/event/directory_watcher.h"

#include <sys/inotify.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/disk.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway {

absl::StatusOr<DirectoryWatcher::Subscription> DirectoryWatcher::Watch(
    const std::string& directory, std::function<void()> on_write) {
  if (IsOnNetwork(directory)) return Poll(std::move(on_write));
  if (!inotify_.valid()) {
    FileDescriptor inotify(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!inotify.valid()) return FileError("use", "inotify (see fs.inotify.max_user_instances)");
    RETURN_IF_ERROR(loop_.Watch(inotify.get(), [this] { Dispatch(); }));
    inotify_ = std::move(inotify);
  }
  const int watch = inotify_add_watch(inotify_.get(), directory.c_str(), IN_MODIFY);
  if (watch < 0 && errno == ENOSPC) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot watch ", directory, "; raise the sysctl fs.inotify.max_user_watches"));
  }
  if (watch < 0) return FileError("watch", directory);

  auto& callbacks = callbacks_[watch];
  const auto entry = callbacks.insert(callbacks.end(), std::move(on_write));
  return Subscription(this, [this, watch, entry, &callbacks](void*) {
    callbacks.erase(entry);
    if (!callbacks.empty()) return;
    inotify_rm_watch(inotify_.get(), watch);
    callbacks_.erase(watch);
  });
}

DirectoryWatcher::Subscription DirectoryWatcher::Poll(std::function<void()> on_write) {
  const auto entry = polled_.insert(polled_.end(), std::move(on_write));
  if (!poll_timer_) PollSoon();
  return Subscription(this, [this, entry](void*) { polled_.erase(entry); });
}

void DirectoryWatcher::PollSoon() {
  poll_timer_ = loop_.After(absl::Milliseconds(500), [this] {
    poll_timer_ = nullptr;
    for (const auto& on_write : polled_) on_write();
    if (!polled_.empty()) PollSoon();
  });
}

void DirectoryWatcher::Dispatch() {
  std::array<char, 16384> buffer;
  const ssize_t size = read(inotify_.get(), buffer.data(), buffer.size());
  std::set<int> written;
  inotify_event event;
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, buffer.data() + at, sizeof event);
    if ((event.mask & IN_Q_OVERFLOW) != 0) {
      for (const auto& [watch, callbacks] : callbacks_) written.insert(watch);
    } else if (callbacks_.contains(event.wd)) {
      written.insert(event.wd);
    }
  }
  for (const int watch : written) {
    for (const auto& on_write : callbacks_.at(watch)) on_write();
  }
}

}  // namespace slipway

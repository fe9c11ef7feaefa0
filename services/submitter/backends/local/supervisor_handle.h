#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "common/event/event_loop.h"

namespace slipway::submitter::local {

// A supervisor, ours or an earlier server's, held by a descriptor that can never come to mean
// another process. The loop keeps it until the process has exited.
class SupervisorHandle {
 public:
  using Shared = std::shared_ptr<SupervisorHandle>;

  static absl::StatusOr<Shared> Watch(EventLoop& loop, FileDescriptor pidfd,
                                      std::function<void()> on_exit);

  // The caller must then make sure that `pid` was still the supervisor's.
  static absl::StatusOr<Shared> Adopt(EventLoop& loop, pid_t pid, std::function<void()> on_exit);

  void AskToStop() const;
  bool exited() const { return exited_; }

 private:
  FileDescriptor pidfd_;
  bool exited_ = false;
};

}  // namespace slipway::submitter::local

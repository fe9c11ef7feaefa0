#pragma once

#include <sys/types.h>

#include <optional>

#include "absl/time/time.h"
#include "common/base/file_descriptor.h"

namespace slipway::submitter {

// Follows which process of a command is the user's program, as a script moves from one to the
// next. Each change is stored and announced, so it looks less often while changes come quickly.
class ProgramWatch {
 public:
  ProgramWatch(pid_t command, absl::Time start);

  // When to call Look. InfiniteFuture while it waits for `exit_notice` instead.
  absl::Time next_look() const { return next_look_; }
  // Becomes readable when the present program exits, which calls for NoteExit. It may be invalid.
  int exit_notice() const { return exit_notice_.get(); }

  // Returns the program's id, if it has changed.
  std::optional<pid_t> Look(absl::Time now);
  void NoteExit(absl::Time now);

 private:
  const pid_t command_;
  pid_t program_;
  absl::Duration pause_;
  absl::Time last_look_;
  absl::Time next_look_;
  FileDescriptor exit_notice_;
};

}  // namespace slipway::submitter

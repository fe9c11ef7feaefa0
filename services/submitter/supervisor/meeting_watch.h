#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {

struct PortUse {
  bool listening = false;
  // Connections that the port has accepted.
  int connections = 0;
  // Any socket shows that it is used or lately was. Closed ones linger for a minute.
  bool used = false;
};

// Takes the text of /proc/net/tcp and tcp6.
PortUse ReadPortUse(absl::string_view sockets, int port);

// Watches a replica's port until the job's processes have met there. The launcher of a pod
// (kubernetes/render/launcher_meeting.cc) does the same in shell.
class MeetingWatch {
 public:
  MeetingWatch(const Meeting& meeting, absl::Time start);

  // When to call Look. InfiniteFuture once there is nothing more to see.
  absl::Time next_look() const { return next_look_; }

  // Returns a note for the status, if it is not the same as the last.
  std::optional<std::string> Look(absl::Time now);

  // The note for a replica whose command has ended. Empty for none.
  std::string Conclude();

 private:
  PortUse Sample();

  const Meeting meeting_;
  const absl::Time start_;
  absl::Time next_look_;
  absl::Time listening_since_ = absl::InfiniteFuture();
  bool used_ = false;
  std::string note_;
};

}  // namespace slipway::submitter

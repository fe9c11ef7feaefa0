#pragma once

#include "absl/types/span.h"

// A process that stays beside the local backend and forks its supervisors, because loading the
// program would take longer than all the rest of a supervisor's start.
//
// Its standard input is a socket. A request is the supervisor's arguments, each ended by NUL, with
// three descriptors: the journal, the instructions, and a socket for the reply. The new supervisor
// replies with a pidfd of itself before it writes to the journal, so a request that gets none has
// started nothing. A reply with no descriptor is an errno.
namespace slipway::submitter {

// It is followed by one of SocketMessage::kMaxBytes spaces, as room for a supervisor's arguments.
inline constexpr char kForkServerArgument[] = "--fork-server";

// Returns true in each new supervisor, which is by then as protocol.h describes, and false in the
// fork server once the backend has gone. `title` is the memory of the program's arguments.
bool ServeForks(absl::Span<char> title);

}  // namespace slipway::submitter

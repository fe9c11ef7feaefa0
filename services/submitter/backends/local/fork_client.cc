#include "services/submitter/backends/local/fork_client.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/descriptor_passing.h"
#include "services/submitter/supervisor/fork_server.h"
#include "services/submitter/supervisor/launch.h"

namespace slipway::submitter::local {
namespace {

struct SocketPair {
  FileDescriptor ours;
  FileDescriptor theirs;
};

absl::StatusOr<SocketPair> MakeSocketPair() {
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return FileError("make", "a socket");
  }
  return SocketPair{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

}  // namespace

absl::StatusOr<FileDescriptor> ForkClient::Fork(const std::vector<std::string>& arguments,
                                                const Instructions& instructions, int journal) {
  ASSIGN_OR_RETURN(const FileDescriptor input, InstructionsFile(instructions));
  const std::string title = absl::StrJoin(arguments, absl::string_view("\0", 1));
  for (int tries = 0; tries < 2; ++tries) {
    if (server_ == 0) RETURN_IF_ERROR(StartServer(arguments.front()));
    ASSIGN_OR_RETURN(SocketPair replies, MakeSocketPair());
    SendMessage(socket_.get(), title, {journal, input.get(), replies.theirs.get()});
    // The reply then ends, should the request be lost with a process.
    replies.theirs = FileDescriptor();
    std::optional<SocketMessage> reply = ReceiveMessage(replies.ours.get());
    if (reply && !reply->descriptors.empty()) return std::move(reply->descriptors.front());
    if (int error = 0; reply && absl::SimpleAtoi(reply->bytes, &error)) {
      if (error == 0) return FileDescriptor();
      return absl::ErrnoToStatus(error, "cannot start a supervisor");
    }
    StopServer();
  }
  return absl::UnavailableError("cannot start a supervisor: " + arguments.front() +
                                " ends at once; it must be of the server's version");
}

absl::Status ForkClient::StartServer(const std::string& program) {
  ASSIGN_OR_RETURN(SocketPair sockets, MakeSocketPair());
  const std::string room(SocketMessage::kMaxBytes, ' ');
  ASSIGN_OR_RETURN(server_, SpawnDetached({.arguments = {program, kForkServerArgument, room},
                                           .input = sockets.theirs.get(),
                                           .block_signals = true}));
  socket_ = std::move(sockets.ours);
  return absl::OkStatus();
}

void ForkClient::StopServer() {
  if (server_ == 0) return;
  kill(server_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(server_, nullptr, 0));
  server_ = 0;
}

}  // namespace slipway::submitter::local

#include "services/submitter/supervisor/fork_server.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "services/submitter/supervisor/descriptor_passing.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter {
namespace {

void ReplyWithErrno(const FileDescriptor& reply) {
  SendMessage(reply.get(), absl::StrCat(errno), {});
}

// For the new process. False if it must not go on.
bool BecomeSupervisor(SocketMessage request, absl::Span<char> title) {
  const FileDescriptor& reply = request.descriptors[2];
  std::signal(SIGCHLD, SIG_DFL);
  setsid();
  std::ranges::fill(title, '\0');
  request.bytes.copy(title.data(), title.size() - 1);
  const FileDescriptor self(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
  if (!self.valid() || dup2(request.descriptors[0].get(), kJournalDescriptor) < 0 ||
      dup2(request.descriptors[1].get(), STDIN_FILENO) < 0) {
    ReplyWithErrno(reply);
    return false;
  }
  return SendMessage(reply.get(), "0", {self.get()});
}

}  // namespace

bool ServeForks(absl::Span<char> title) {
  // The kernel then reaps the supervisors.
  std::signal(SIGCHLD, SIG_IGN);
  // So that no descriptor of a request gets this number.
  dup2(STDOUT_FILENO, kJournalDescriptor);
  while (std::optional<SocketMessage> request = ReceiveMessage(STDIN_FILENO)) {
    if (request->descriptors.size() != SocketMessage::kMaxDescriptors) continue;
    const pid_t child = fork();
    if (child == 0) return BecomeSupervisor(*std::move(request), title);
    if (child < 0) ReplyWithErrno(request->descriptors[2]);
  }
  return false;
}

}  // namespace slipway::submitter

#include "services/submitter/supervisor/exec_client.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/exec_frames.h"

namespace slipway::submitter {
namespace {

std::string SizeWords(TerminalSize size) { return absl::StrCat(size.rows, " ", size.columns); }

class FramedSession : public ExecSession {
 public:
  FramedSession(FileDescriptor socket, pid_t server)
      : socket_(std::move(socket)), server_(server) {}

  ~FramedSession() override {
    socket_ = FileDescriptor();
    TEMP_FAILURE_RETRY(waitpid(server_, nullptr, 0));
  }

  void Write(absl::string_view input) override { Send({ExecFrame::kInput, std::string(input)}); }
  void CloseInput() override { Send({ExecFrame::kEndOfInput}); }
  void Resize(TerminalSize size) override { Send({ExecFrame::kResize, SizeWords(size)}); }
  void Abort() override { shutdown(socket_.get(), SHUT_RDWR); }

  absl::StatusOr<ExecOutput> Read() override {
    std::optional<ExecFrame> frame;
    while (!(frame = ExecFrame::Take(received_))) {
      std::array<char, 64 << 10> buffer;
      const ssize_t count = TEMP_FAILURE_RETRY(read(socket_.get(), buffer.data(), buffer.size()));
      if (count <= 0) return absl::AbortedError("the way to the command has broken");
      received_.append(buffer.data(), count);
    }
    if (frame->kind == ExecFrame::kOutput) return ExecOutput{.output = std::move(frame->payload)};
    if (int code = 0; frame->kind == ExecFrame::kExit && absl::SimpleAtoi(frame->payload, &code)) {
      return ExecOutput{.exit_code = code};
    }
    return ExecOutput{.error_output = std::move(frame->payload)};
  }

  void Send(const ExecFrame& frame) {
    const std::string bytes = frame.Encode();
    for (absl::string_view rest = bytes; !rest.empty();) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
      if (count < 0) return;
      rest.remove_prefix(count);
    }
  }

 private:
  FileDescriptor socket_;
  const pid_t server_;
  std::string received_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ExecSession>> StartExec(std::vector<std::string> program,
                                                       std::vector<std::string> environment,
                                                       Instructions instructions, pid_t supervisor,
                                                       const ExecCommand& command) {
  instructions.argv = command.argv;
  instructions.exec = {supervisor, command.terminal.has_value(),
                       SizeWords(command.terminal.value_or(TerminalSize()))};
  const auto names_terminal = [](const std::string& entry) { return entry.starts_with("TERM="); };
  if (command.terminal && std::ranges::none_of(instructions.environment, names_terminal)) {
    instructions.environment.emplace_back("TERM=xterm");
  }
  std::array<int, 2> ends = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return FileError("make", "a socket");
  }
  FileDescriptor ours(ends[0]);
  FileDescriptor theirs(ends[1]);
  program.emplace_back(kExecArgument);
  ASSIGN_OR_RETURN(const pid_t server, SpawnDetached({.arguments = std::move(program),
                                                      .environment = std::move(environment),
                                                      .input = theirs.get(),
                                                      .output = theirs.get(),
                                                      .shares_errors = true}));
  theirs = FileDescriptor();
  auto session = std::make_unique<FramedSession>(std::move(ours), server);
  session->Send({ExecFrame::kInstructions, instructions.Encode()});
  return session;
}

}  // namespace slipway::submitter

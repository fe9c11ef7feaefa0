#include "services/submitter/supervisor/exec_server.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/command.h"
#include "services/submitter/supervisor/exec_frames.h"
#include "services/submitter/supervisor/processes.h"

namespace slipway::submitter {
namespace {

// Nothing at the end. Empty if there is none yet.
std::optional<std::string> ReadSome(int descriptor) {
  std::string bytes(64 << 10, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, bytes.data(), bytes.size()));
  if (count == 0 || (count < 0 && errno != EAGAIN)) return std::nullopt;
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

// Takes off `bytes` what it has written. False if the reader is gone.
bool WriteSome(int descriptor, std::string& bytes) {
  const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
  bytes.erase(0, std::max<ssize_t>(count, 0));
  return count >= 0 || errno == EAGAIN;
}

FileDescriptor ExitNoticeOf(pid_t pid) {
  return FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

// It never waits for a reader, so that the end of the replica or of the caller is seen at once.
class ExecServer {
 public:
  absl::Status Start() {
    std::optional<ExecFrame> first;
    while (!(first = ExecFrame::Take(received_))) {
      if (!Receive()) return absl::CancelledError("the caller has left");
    }
    ASSIGN_OR_RETURN(const Instructions instructions, Instructions::Decode(first->payload));
    replica_exit_ = ExitNoticeOf(instructions.exec.supervisor);
    if (!replica_exit_.valid()) return absl::FailedPreconditionError("the replica has ended");
    has_terminal_ = instructions.exec.has_terminal;
    std::array<FileDescriptor, 3> theirs;
    RETURN_IF_ERROR(has_terminal_ ? OpenTerminal(theirs) : OpenPipes(theirs));
    for (const int own : {STDOUT_FILENO, input_.get(), output_.get(), errors_.get()}) {
      if (own >= 0) fcntl(own, F_SETFL, O_NONBLOCK);
    }
    if (has_terminal_) Resize(instructions.exec.terminal_size);
    if (!instructions.cgroup.empty() && access(instructions.cgroup.c_str(), F_OK) == 0) {
      cgroup_.emplace(instructions.cgroup);
    }
    ASSIGN_OR_RETURN(command_,
                     StartExecCommand(instructions, cgroup_ ? &*cgroup_ : nullptr,
                                      {theirs[0].get(), theirs[1].get(), theirs[2].get()}));
    command_exit_ = ExitNoticeOf(command_);
    return absl::OkStatus();
  }

  void Run() {
    while (Step()) {
    }
    const bool replica_ended = HasExited(replica_exit_);
    const int code = EndAll();
    // Its supervisor could not, while the command was in it.
    if (cgroup_ && replica_ended) cgroup_->Remove();
    while (Forward(output_, ExecFrame::kOutput) || Forward(errors_, ExecFrame::kErrorOutput)) {
    }
    if (replica_ended) Send({ExecFrame::kErrorOutput, "slipway: the replica has ended\n"});
    Send({ExecFrame::kExit, absl::StrCat(code)});
    fcntl(STDOUT_FILENO, F_SETFL, 0);
    WriteAll(STDOUT_FILENO, unsent_).IgnoreError();
  }

 private:
  static bool HasExited(const FileDescriptor& notice) {
    pollfd source = {notice.get(), POLLIN, 0};
    return poll(&source, 1, 0) > 0;
  }

  absl::Status OpenTerminal(std::array<FileDescriptor, 3>& theirs) {
    int master = -1;
    int slave = -1;
    if (openpty(&master, &slave, nullptr, nullptr, nullptr) != 0) {
      return FileError("open", "a terminal");
    }
    output_ = FileDescriptor(master);
    input_ = FileDescriptor(dup(master));
    theirs = {FileDescriptor(slave), FileDescriptor(dup(slave)), FileDescriptor(dup(slave))};
    return absl::OkStatus();
  }

  absl::Status OpenPipes(std::array<FileDescriptor, 3>& theirs) {
    const std::array ours = {&input_, &output_, &errors_};
    for (size_t stream = 0; stream < ours.size(); ++stream) {
      std::array<int, 2> ends = {};
      if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("make", "a pipe");
      if (stream != STDIN_FILENO) std::swap(ends[0], ends[1]);
      theirs[stream] = FileDescriptor(ends[0]);
      *ours[stream] = FileDescriptor(ends[1]);
    }
    return absl::OkStatus();
  }

  bool Receive() {
    const std::optional<std::string> bytes = ReadSome(STDIN_FILENO);
    received_ += bytes.value_or("");
    return bytes.has_value();
  }

  void Send(const ExecFrame& frame) { unsent_ += frame.Encode(); }

  // False if there was nothing.
  bool Forward(FileDescriptor& source, ExecFrame::Kind kind) {
    std::optional<std::string> bytes = source.valid() ? ReadSome(source.get()) : std::nullopt;
    if (!bytes) source = FileDescriptor();
    if (!bytes || bytes->empty()) return false;
    Send({kind, *std::move(bytes)});
    return true;
  }

  void Resize(absl::string_view words) {
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(words, ' ');
    uint32_t rows = 0;
    uint32_t columns = 0;
    if (!absl::SimpleAtoi(parts.first, &rows) || !absl::SimpleAtoi(parts.second, &columns)) return;
    const winsize size = {static_cast<uint16_t>(rows), static_cast<uint16_t>(columns)};
    ioctl(output_.get(), TIOCSWINSZ, &size);
  }

  void ActOnFrames() {
    constexpr char kEndOfFileKey = '\4';
    while (const std::optional<ExecFrame> frame = ExecFrame::Take(received_)) {
      if (frame->kind == ExecFrame::kInput) unwritten_ += frame->payload;
      if (frame->kind == ExecFrame::kResize) Resize(frame->payload);
      if (frame->kind != ExecFrame::kEndOfInput) continue;
      if (has_terminal_) unwritten_ += kEndOfFileKey;
      input_has_ended_ = true;
    }
    if (input_has_ended_ && unwritten_.empty()) input_ = FileDescriptor();
    if (!input_.valid()) unwritten_.clear();
  }

  // False once the command, the replica or the caller is gone.
  bool Step() {
    ActOnFrames();
    const auto unless = [](bool idle, int descriptor) { return idle ? -1 : descriptor; };
    const auto awaited = static_cast<int16_t>(unwritten_.empty() ? POLLIN : POLLRDHUP);
    std::array<pollfd, 7> sources = {{{command_exit_.get(), POLLIN, 0},
                                      {replica_exit_.get(), POLLIN, 0},
                                      {STDIN_FILENO, awaited, 0},
                                      {unless(unsent_.empty(), STDOUT_FILENO), POLLOUT, 0},
                                      {unless(unwritten_.empty(), input_.get()), POLLOUT, 0},
                                      {unless(!unsent_.empty(), output_.get()), POLLIN, 0},
                                      {unless(!unsent_.empty(), errors_.get()), POLLIN, 0}}};
    poll(sources.data(), sources.size(), -1);
    const auto& [command, replica, from_caller, to_caller, input, output, errors] = sources;
    if (command.revents != 0 || replica.revents != 0) return false;
    if (from_caller.revents != 0 && (!unwritten_.empty() || !Receive())) return false;
    if (to_caller.revents != 0 && !WriteSome(STDOUT_FILENO, unsent_)) return false;
    if (input.revents != 0 &&
        ((input.revents & POLLHUP) != 0 || !WriteSome(input_.get(), unwritten_))) {
      input_ = FileDescriptor();
    }
    if (output.revents != 0) Forward(output_, ExecFrame::kOutput);
    if (errors.revents != 0) Forward(errors_, ExecFrame::kErrorOutput);
    return true;
  }

  // Returns the command's exit code.
  int EndAll() const {
    int code = 0;
    while (true) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG | __WALL);
      if (child < 0) return code;
      if (child == command_) code = ExitCodeOf(status);
      if (child > 0) continue;
      KillDescendants();
      absl::SleepFor(absl::Milliseconds(5));
    }
  }

  pid_t command_ = 0;
  bool has_terminal_ = false;
  bool input_has_ended_ = false;
  std::optional<MemoryCgroup> cgroup_;
  FileDescriptor command_exit_;
  FileDescriptor replica_exit_;
  FileDescriptor input_;
  FileDescriptor output_;
  FileDescriptor errors_;
  // Frames from the caller, frames for it, and input for the command.
  std::string received_;
  std::string unsent_;
  std::string unwritten_;
};

}  // namespace

absl::Status ServeExec() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setpgid(0, 0);
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return FileError("become", "a subreaper");
  ExecServer server;
  RETURN_IF_ERROR(server.Start());
  server.Run();
  return absl::OkStatus();
}

}  // namespace slipway::submitter

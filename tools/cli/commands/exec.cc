#include <poll.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"
#include "tools/cli/terminal.h"

namespace slipway::cli {
namespace {

// Waits for more of standard input, or if `size` is set for the terminal to get another.
std::optional<v1::ExecRequest> NextInput(std::optional<v1::TerminalSize>& size,
                                         const std::stop_token& stop) {
  constexpr int kLookMilliseconds = 50;
  constexpr size_t kPieceBytes = 64 << 10;
  v1::ExecRequest request;
  while (!stop.stop_requested()) {
    if (const v1::TerminalSize now = size ? RawTerminal::Size() : v1::TerminalSize();
        size && (now.rows() != size->rows() || now.columns() != size->columns())) {
      size = *request.mutable_terminal() = now;
      return request;
    }
    pollfd input = {.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    if (poll(&input, 1, kLookMilliseconds) <= 0) continue;
    std::string& piece = *request.mutable_input();
    piece.resize(kPieceBytes);
    const ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, piece.data(), piece.size()));
    if (count <= 0) break;
    piece.resize(count);
    return request;
  }
  return std::nullopt;
}

class ExecCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back({"REPLICA", &replica_, "Such as worker-1; default: the first that runs"});
    arguments.push_back({"--", &command_, "The program and its arguments; default: a shell"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (command_.empty() && !replica_.empty() && !absl::ascii_isdigit(replica_.back())) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a replica is such as worker-0, and a command follows --, as in `-- ", replica_, "`"));
    }
    Console& console = session.console();
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::Experiment experiment,
                     FindExperiment(reference_, SharedName::kTakeUnfinished, *client, console));
    v1::ExecRequest first;
    first.set_id(experiment.id());
    first.set_replica(replica_);
    first.mutable_command()->Add(command_.begin(), command_.end());
    const bool is_typed = isatty(STDIN_FILENO) == 1;
    std::optional<RawTerminal> terminal;
    std::optional<v1::TerminalSize> size;
    if (is_typed && isatty(STDOUT_FILENO) == 1) {
      terminal.emplace();
      size = *first.mutable_terminal() = RawTerminal::Size();
    }
    const auto input = [&](const std::stop_token& stop) {
      // The keys belong to what reads the output, such as a pager.
      return is_typed && !terminal ? std::nullopt : NextInput(size, stop);
    };
    const auto on_output = [&console](const v1::ExecResponse& piece) {
      console.Print(Stream::kOut, piece.output());
      console.Print(Stream::kError, piece.error_output());
    };
    ASSIGN_OR_RETURN(const int code, client->Exec(first, input, console.output_lost(), on_output));
    return static_cast<ExitCode>(code);
  }

 private:
  std::string reference_;
  std::string replica_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> MakeExec() { return std::make_unique<ExecCommand>(); }

}  // namespace slipway::cli

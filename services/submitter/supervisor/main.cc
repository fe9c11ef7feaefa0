#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/command.h"
#include "services/submitter/supervisor/exec_frames.h"
#include "services/submitter/supervisor/exec_server.h"
#include "services/submitter/supervisor/fork_server.h"
#include "services/submitter/supervisor/supervisor.h"

namespace slipway::submitter {
namespace {

absl::StatusOr<Instructions> ReadInstructions() {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile("/proc/self/fd/0"));
  return Instructions::Decode(std::move(bytes));
}

absl::Status Run() {
  RETURN_IF_ERROR(WriteAll(kJournalDescriptor, Journal::EncodeClaim(getpid())));
  ASSIGN_OR_RETURN(const Instructions instructions, ReadInstructions());
  return Supervise(instructions);
}

int RunExec() {
  const absl::Status status = ServeExec();
  if (status.ok()) return 0;
  const ExecFrame words{ExecFrame::kErrorOutput, absl::StrCat("slipway: ", status.message(), "\n")};
  WriteAll(STDOUT_FILENO, words.Encode() + ExecFrame{ExecFrame::kExit, "126"}.Encode())
      .IgnoreError();
  return 1;
}

}  // namespace
}  // namespace slipway::submitter

// Its arguments, the attempt's directory and the replica, are only for people who list processes.
// It starts with every signal blocked.
int main(int argc, char** argv) {
  namespace submitter = slipway::submitter;
  if (argc == 2 && absl::string_view(argv[1]) == submitter::kEnterArgument) {
    if (const auto instructions = submitter::ReadInstructions(); instructions.ok()) {
      submitter::EnterCommand(*instructions);
    }
  }
  if (argc == 2 && absl::string_view(argv[1]) == submitter::kExecArgument) {
    return submitter::RunExec();
  }
  if (argc == 3 && absl::string_view(argv[1]) == submitter::kForkServerArgument) {
    char* const end = argv[2] + std::strlen(argv[2]) + 1;
    if (!submitter::ServeForks(absl::MakeSpan(argv[0], end))) return 0;
  }
  if (argc != 3) {
    std::fputs("slipway-supervisor watches over one replica; only Slipway's server starts it\n",
               stderr);
    return 2;
  }
  const absl::Status status = submitter::Run();
  if (status.ok()) return 0;
  slipway::WriteAll(submitter::kJournalDescriptor,
                    submitter::Journal::EncodeError(status) + submitter::Journal::EncodeDone())
      .IgnoreError();
  return 1;
}

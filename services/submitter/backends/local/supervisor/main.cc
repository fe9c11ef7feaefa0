#include <unistd.h>

#include <cstdio>

#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/local/supervisor/command.h"
#include "services/submitter/backends/local/supervisor/supervisor.h"

namespace slipway::submitter::local {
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

}  // namespace
}  // namespace slipway::submitter::local

// Its arguments, the attempt's directory and the replica, are only for people who list processes.
// It starts with every signal blocked.
int main(int argc, char** argv) {
  namespace local = slipway::submitter::local;
  if (argc == 2 && absl::string_view(argv[1]) == local::kEnterArgument) {
    if (const auto instructions = local::ReadInstructions(); instructions.ok()) {
      local::EnterCommand(*instructions);
    }
  }
  if (argc != 3) {
    std::fputs("slipway-supervisor watches over one replica; only Slipway's server starts it\n",
               stderr);
    return 2;
  }
  const absl::Status status = local::Run();
  if (status.ok()) return 0;
  slipway::WriteAll(local::kJournalDescriptor,
                    local::Journal::EncodeError(status) + local::Journal::EncodeDone())
      .IgnoreError();
  return 1;
}

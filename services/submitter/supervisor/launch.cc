#include "services/submitter/supervisor/launch.h"

#include <sys/mman.h>

#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"

namespace slipway::submitter {

absl::StatusOr<FileDescriptor> InstructionsFile(const Instructions& instructions) {
  FileDescriptor input(memfd_create("instructions", MFD_CLOEXEC));
  if (!input.valid()) return FileError("make", "a file in memory");
  RETURN_IF_ERROR(WriteAll(input.get(), instructions.Encode()));
  return input;
}

absl::StatusOr<pid_t> SpawnSupervisor(const std::vector<std::string>& arguments,
                                      const Instructions& instructions, int journal) {
  ASSIGN_OR_RETURN(const FileDescriptor input, InstructionsFile(instructions));
  return SpawnDetached(
      {.arguments = arguments, .input = input.get(), .extra = journal, .block_signals = true});
}

}  // namespace slipway::submitter

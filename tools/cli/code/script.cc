#include "tools/cli/code/script.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"

namespace slipway::cli {

absl::StatusOr<ScriptResult> RunScript(const char* script,
                                       const std::vector<std::string>& arguments,
                                       const std::string& input) {
  const FileDescriptor given(memfd_create("input", MFD_CLOEXEC));
  const FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
  const FileDescriptor product(memfd_create("product", MFD_CLOEXEC));
  if (!given.valid() || !output.valid() || !product.valid()) return FileError("run", "/bin/sh");
  RETURN_IF_ERROR(WriteAll(given.get(), input));
  lseek(given.get(), 0, SEEK_SET);
  Spawn spawn{.arguments = {"/bin/sh", "-c", script, "sh"},
              .input = given.get(),
              .output = output.get(),
              .extra = product.get()};
  spawn.arguments.insert(spawn.arguments.end(), arguments.begin(), arguments.end());
  for (char** entry = environ; *entry != nullptr; ++entry) spawn.environment.emplace_back(*entry);
  ASSIGN_OR_RETURN(const pid_t shell, SpawnDetached(spawn));
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(shell, &status, 0));

  ScriptResult result;
  ASSIGN_OR_RETURN(result.product, ReadFile(absl::StrCat("/proc/self/fd/", product.get())));
  ASSIGN_OR_RETURN(const std::string words, ReadFile(absl::StrCat("/proc/self/fd/", output.get())));
  result.words = std::string(absl::StripAsciiWhitespace(words));
  if (status != 0) result.status = absl::InvalidArgumentError(result.words);
  return result;
}

}  // namespace slipway::cli

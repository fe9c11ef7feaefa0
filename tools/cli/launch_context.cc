#include "tools/cli/launch_context.h"

#include <unistd.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/spec/process_settings.h"

namespace slipway::cli {

// Only the user's own server is trusted with their environment, which holds their secrets. Only a
// server on this machine can use the directory of their file.
absl::Status SetLaunchContext(const std::string& usual_directory,
                              const std::string& chosen_directory,
                              const client::ServerChoice& server, v1::LaunchContext& context) {
  const bool own = server.address.empty();
  std::string directory = chosen_directory;
  if (own || client::IsLoopback(server.address)) {
    std::error_code error;
    directory =
        directory.empty() ? usual_directory : std::filesystem::absolute(directory, error).string();
    if (error) return absl::ErrnoToStatus(error.value(), "cannot find " + chosen_directory);
  }
  if (directory.empty()) return absl::OkStatus();
  if (!IsUtf8(directory)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a job cannot run in ", directory, ": the name is not UTF-8"));
  }
  context.set_working_directory(directory);
  if (!own) context.set_working_directory_optional(chosen_directory.empty());
  if (!own) return absl::OkStatus();
  *context.mutable_process() = OwnProcessSettings();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (absl::StartsWith(*entry, "SLIPWAY_TOKEN=") ||
        absl::StartsWith(*entry, "SLIPWAY_WEBHOOK_SECRET=") || absl::StartsWith(*entry, "PWD=")) {
      continue;
    }
    context.add_environment(*entry);
  }
  context.add_environment("PWD=" + directory);
  return absl::OkStatus();
}

}  // namespace slipway::cli

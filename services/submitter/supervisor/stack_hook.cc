#include "services/submitter/supervisor/stack_hook.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/replace_file.h"
#include "common/base/status_macros.h"
#include "services/submitter/backend/probe.h"

namespace slipway::submitter {

absl::StatusOr<std::string> InstallStackHook(const std::string& backend_directory) {
  std::string directory = backend_directory + "/python";
  RETURN_IF_ERROR(MakeDirectories(directory));
  // A running job may be reading the old one.
  RETURN_IF_ERROR(ReplaceFile(absl::StrCat(directory, "/", kStackHookFile), kStackHook, 0600));
  return directory;
}

void AddStackHook(const std::string& path, Instructions& instructions) {
  const std::string start = "PYTHONPATH=";
  if (path.empty() || absl::StrContains(path, ':')) return;
  std::vector<std::string>& environment = instructions.environment;
  const auto found = std::ranges::find_if(
      environment, [&start](const std::string& entry) { return entry.starts_with(start); });
  std::string& entry = found == environment.end() ? environment.emplace_back(start) : *found;
  entry.insert(start.size(), entry == start ? path : path + ":");
}

}  // namespace slipway::submitter

#include "services/submitter/supervisor/stack_hook.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/backend/probe.h"

namespace slipway::submitter {

absl::StatusOr<std::string> InstallStackHook(const std::string& backend_directory) {
  const std::string directory = backend_directory + "/python";
  const std::string path = absl::StrCat(directory, "/", kStackHookFile);
  if (ReadFile(path).value_or("") == kStackHook) return directory;
  RETURN_IF_ERROR(MakeDirectories(directory));
  // A running job may be reading the old one.
  const std::string draft = path + ".draft";
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file.valid()) return FileError("create", draft);
  RETURN_IF_ERROR(WriteAll(file.get(), kStackHook));
  if (std::rename(draft.c_str(), path.c_str()) != 0) return FileError("replace", path);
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

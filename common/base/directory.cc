#include "common/base/directory.h"

#include <filesystem>
#include <system_error>

namespace slipway {

std::vector<std::string> ListDirectory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  std::filesystem::directory_iterator entry(path, error);
  for (; entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

absl::Status RemoveDirectory(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  return absl::ErrnoToStatus(error.value(), "cannot remove " + path);
}

}  // namespace slipway

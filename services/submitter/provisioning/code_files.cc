#include "services/submitter/provisioning/code_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "services/submitter/backend/code_fetch.h"
#include "services/submitter/provisioning/directories.h"

namespace slipway::submitter::provisioning {
namespace {

// The job can put anything in the list's place.
constexpr off_t kMaxListBytes = 64 << 20;

}  // namespace

CodeFiles::CodeFiles(int directory) {
  const auto list = OpenBeneath(directory, kCodeListFile, O_RDONLY | O_NONBLOCK);
  struct stat about = {};
  if (!list.ok() || fstat(list->get(), &about) != 0 || !S_ISREG(about.st_mode) ||
      about.st_size > kMaxListBytes) {
    return;
  }
  time_ = about.st_mtim;
  std::string text(about.st_size, '\0');
  if (read(list->get(), text.data(), text.size()) != about.st_size) return;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "./")) paths_.emplace(line);
  }
}

bool CodeFiles::IsUnchanged(const std::string& path, const struct stat& about) const {
  return about.st_mtim.tv_sec == time_.tv_sec && about.st_mtim.tv_nsec == time_.tv_nsec &&
         paths_.contains(path);
}

bool CodeFiles::IsBookkeeping(const std::string& path) const {
  return path == absl::StrCat(kCodeStateDirectory, "/") ||
         (path == ".git/" && paths_.contains(".git/HEAD"));
}

void RemoveCode(const std::string& directory) {
  namespace fs = std::filesystem;
  const FileDescriptor top(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!top.valid()) return;
  if (faccessat(top.get(), kCodeListFile, F_OK, 0) == 0) {
    const CodeFiles code(top.get());
    std::vector<fs::path> unchanged;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(directory, error), end; entry != end;
         entry.increment(error)) {
      const fs::path path = entry->path().lexically_relative(directory);
      struct stat about = {};
      if (lstat(entry->path().c_str(), &about) == 0 && code.IsUnchanged(path, about)) {
        unchanged.push_back(path);
      }
    }
    for (fs::path path : unchanged) {
      // The file, and then each directory that this empties.
      while (!path.empty() && fs::remove(directory / path, error)) path = path.parent_path();
    }
    RemoveDirectory(absl::StrCat(directory, "/", kCodeStateDirectory)).IgnoreError();
  }
  rmdir(directory.c_str());
}

}  // namespace slipway::submitter::provisioning

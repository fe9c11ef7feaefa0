#pragma once

#include <sys/stat.h>

#include <string>
#include <unordered_set>

namespace slipway::submitter::provisioning {

// Tells the files that KeepIn (code_fetch.h) has put into a job directory from the job's own.
class CodeFiles {
 public:
  // Takes the open job directory, which need not hold any code.
  explicit CodeFiles(int directory);

  // `path` is relative to the job directory.
  bool IsUnchanged(const std::string& path, const struct stat& about) const;
  // Whether a directory, with a slash at its end, holds the records of Slipway or git.
  bool IsBookkeeping(const std::string& path) const;

 private:
  std::unordered_set<std::string> paths_;
  timespec time_ = {};
};

// Removes the unchanged code from a job directory, and then the directory if that leaves it empty.
void RemoveCode(const std::string& directory);

}  // namespace slipway::submitter::provisioning

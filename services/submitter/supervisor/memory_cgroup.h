#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/base/file_descriptor.h"

namespace slipway::submitter {

// One replica's memory cgroup, of version 1 or 2.
class MemoryCgroup {
 public:
  explicit MemoryCgroup(std::string path) : path_(std::move(path)) {}

  // Makes it, with no swap. After an error it does not exist.
  absl::Status Create(int64_t limit_bytes) const;

  // Moves the calling process, which must have one thread, into it.
  absl::Status Enter() const;

  // Version 1 kills only one process of a cgroup that is out of memory, where version 2 kills all.
  // So in version 1 this is a descriptor that becomes readable just before a kill; else invalid.
  FileDescriptor OpenAlarm() const;

  bool SawOomKill() const;
  // Version 2 tells it only from Linux 5.19.
  std::optional<int64_t> PeakBytes() const;

  std::vector<pid_t> Members() const;

  // False if it still exists, as it does while it has members.
  bool Remove() const;

 private:
  bool Has(const char* file) const;
  bool IsVersion1() const { return Has("memory.limit_in_bytes"); }

  std::string path_;
};

}  // namespace slipway::submitter

#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"

namespace slipway {

std::string HostName();

// Keeps other machines out of a data directory that they share. Locks cannot: many network file
// systems keep them to one machine, and SQLite's log needs all of its users on one.
//
// The claim is the link DATA_DIR/host, to the machine's name. It outlives a crash, and then only
// that machine may take it over, since no other can tell a dead server from one that is cut off.
class HostClaim {
 public:
  // Of one machine's processes, one at a time gets it.
  static absl::StatusOr<HostClaim> Take(const std::string& data_dir);

  // FAILED_PRECONDITION if another machine has it.
  static absl::Status RequireNoOtherHost(const std::string& data_dir);

  HostClaim(HostClaim&&) = default;
  HostClaim& operator=(HostClaim&&) = delete;
  ~HostClaim();

 private:
  HostClaim(std::string path, FileDescriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string path_;
  FileDescriptor lock_;
};

}  // namespace slipway

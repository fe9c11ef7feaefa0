#pragma once

#include <cstdint>
#include <string>

namespace slipway {

// The free space of a file system, as its users see it.
struct DiskSpace {
  // That of `path`. One that cannot be asked, or states no size, is never low.
  static DiskSpace Of(const std::string& path);

  // What logs leave free for the databases.
  int64_t Margin() const;
  bool IsLow() const { return available < Margin(); }
  // So little is left that only what relieves the disk should be stored.
  bool IsFull() const { return available < Margin() / 4; }

  int64_t available = 0;
  int64_t size = 0;
};

// Whether other machines may write to the file system of `path`, unseen by this one's kernel.
bool IsOnNetwork(const std::string& path);

}  // namespace slipway

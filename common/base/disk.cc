#include "common/base/disk.h"

#include <sys/statvfs.h>

#include <algorithm>

namespace slipway {

DiskSpace DiskSpace::Of(const std::string& path) {
  struct statvfs about = {};
  if (statvfs(path.c_str(), &about) != 0) return {};
  return {static_cast<int64_t>(about.f_bavail * about.f_frsize),
          static_cast<int64_t>(about.f_blocks * about.f_frsize)};
}

int64_t DiskSpace::Margin() const {
  constexpr int64_t kLargest = 256 << 20;
  return std::min(kLargest, size / 4);
}

}  // namespace slipway

#include "common/base/disk.h"

#include <sys/statvfs.h>
#include <sys/vfs.h>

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

bool IsOnNetwork(const std::string& path) {
  // AFS, BeeGFS, Ceph, CIFS, FUSE, GFS2, GPFS, Lustre, NFS, OCFS2, PanFS, SMB2, 9P and WEKA.
  constexpr uint32_t kTypes[] = {0x5346414f, 0x19830326, 0x00c36400, 0xff534d42, 0x65735546,
                                 0x01161970, 0x47504653, 0x0bd00bd0, 0x00006969, 0x7461636f,
                                 0xaad7aaea, 0xfe534d42, 0x01021997, 0x18031977};
  struct statfs about = {};
  return statfs(path.c_str(), &about) == 0 &&
         std::ranges::count(kTypes, static_cast<uint32_t>(about.f_type)) > 0;
}

}  // namespace slipway

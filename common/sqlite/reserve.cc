#include "common/sqlite/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "common/base/disk.h"
#include "common/base/file_descriptor.h"

namespace slipway::sqlite {
namespace {

// About a hundred cancels or deletes, each in a commit of its own.
constexpr int64_t kReserveBytes = 4 << 20;
constexpr int64_t kRefillStep = kReserveBytes / 8;

}  // namespace

Reserve::Reserve(std::string database_path) : path_(std::move(database_path)) {
  unlink((path_ + ".reserve").c_str());
}

Reserve::~Reserve() {
  // It never opened, or its log is still there.
  if (allocated_ == 0 || access((path_ + "-wal").c_str(), F_OK) == 0) return;
  const FileDescriptor file(
      open((path_ + ".reserve").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  // Less if need be: the checkpoint may have used some.
  off_t bytes = kReserveBytes + kRefillStep;
  while (bytes > 0 && fallocate(file.get(), 0, 0, bytes) != 0) bytes -= kRefillStep;
}

void Reserve::Refill() {
  const std::string log = path_ + "-wal";
  struct stat about = {};
  if (stat(log.c_str(), &about) != 0 || about.st_size + kReserveBytes - kRefillStep < allocated_) {
    return;
  }
  // SQLite holds no lock on the log, so closing this drops none.
  const FileDescriptor file(open(log.c_str(), O_WRONLY | O_CLOEXEC));
  // On a full disk it takes what there is, and leaves one step for the server's small files.
  const DiskSpace disk = DiskSpace::Of(log);
  const int64_t held = std::max<int64_t>(about.st_size, about.st_blocks * S_BLKSIZE);
  const int64_t wanted = std::min<int64_t>(
      about.st_size + kReserveBytes, held + std::max<int64_t>(0, disk.available - kRefillStep));
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, wanted) == 0) allocated_ = wanted;
}

}  // namespace slipway::sqlite

#include "services/submitter/provisioning/snapshots.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/snapshot.h"
#include "services/submitter/provisioning/directories.h"

namespace slipway::submitter::provisioning {
namespace {

constexpr char kNameFile[] = "name";
constexpr char kPartSuffix[] = ".part";

// The file appears whole or not at all, and any pod's user can read it.
absl::Status WriteWhole(const std::string& path, const std::string& bytes) {
  const std::string draft = absl::StrCat(path, ".", RandomName(8));
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file.valid()) return FileError("create", path);
  absl::Status status = WriteAll(file.get(), bytes);
  if (status.ok() && (fchmod(file.get(), 0644) != 0 || fsync(file.get()) != 0 ||
                      std::rename(draft.c_str(), path.c_str()) != 0)) {
    status = FileError("write", path);
  }
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

}  // namespace

absl::Status Snapshots::Open(const std::string& root) {
  root_ = root;
  loop_.Start();
  RETURN_IF_ERROR(MakeDirectories(root_));
  name_ = ReadFile(PathOf(kNameFile)).value_or("");
  if (name_.empty() && config_->mounts_volumes) {
    name_ = RandomName(12);
    RETURN_IF_ERROR(WriteWhole(PathOf(kNameFile), name_));
  }
  const MutexLock lock(mutex_);
  for (const std::string& entry : ListDirectory(root_)) {
    if (IsSnapshotId(entry)) {
      Touch(entry);
    } else if (entry != kNameFile) {
      unlink(PathOf(entry).c_str());
    }
  }
  return absl::OkStatus();
}

absl::Status Snapshots::Keep(const std::string& id, const Piece& piece) {
  if (!IsSnapshotId(id)) return absl::InvalidArgumentError("id: is not that of a snapshot");
  {
    const MutexLock lock(mutex_);
    Touch(id);
  }
  if (access(PathOf(id).c_str(), F_OK) == 0) return absl::OkStatus();
  if (piece.bytes.empty()) return absl::NotFoundError("the submitter lacks this snapshot");
  const std::string draft = PathOf(id) + kPartSuffix;
  const FileDescriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  if (!file.valid()) return FileError("create", draft);
  if (lseek(file.get(), 0, SEEK_END) < piece.offset) {
    return absl::UnavailableError("the submitter has lost the start of this snapshot");
  }
  lseek(file.get(), piece.offset, SEEK_SET);
  RETURN_IF_ERROR(WriteAll(file.get(), piece.bytes));
  if (piece.offset + std::ssize(piece.bytes) < piece.size) return absl::OkStatus();
  if (fsync(file.get()) == 0 && std::rename(draft.c_str(), PathOf(id).c_str()) == 0) {
    return absl::OkStatus();
  }
  return FileError("write", PathOf(id));
}

void Snapshots::Hold(const std::string& id, const AttemptKey& key) {
  const MutexLock lock(mutex_);
  if (holders_.emplace(key, id).second) held_.insert(id);
}

void Snapshots::Release(const AttemptKey& key) {
  const MutexLock lock(mutex_);
  const auto holder = holders_.extract(key);
  if (holder.empty()) return;
  held_.erase(held_.find(holder.mapped()));
  Touch(holder.mapped());
}

Directory Snapshots::DirectoryOf(const std::string& id) const {
  return {.name = "snapshot",
          .area = "code",
          .path = absl::StrCat(name_, "/", id),
          .mount_path = "/snapshot",
          .read_only = true};
}

absl::Status Snapshots::Publish(const std::string& id, const Storage& storage) {
  const MutexLock lock(storage_mutexes_.at(storage.name));
  const Directory directory = DirectoryOf(id);
  RETURN_IF_ERROR(OpenDirectory(storage, directory, IfMissing::kMake).status());
  const std::string path =
      absl::StrCat(storage.local_path, "/", directory.FullPath(), "/", kSnapshotFile);
  if (access(path.c_str(), F_OK) == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string archive, ReadFile(PathOf(id)));
  return WriteWhole(path, archive);
}

void Snapshots::Touch(const std::string& id) {
  const absl::Time now = loop_.Now();
  last_wanted_[id] = now;
  loop_.Post([this, id, now] { loop_.At(now + linger_, [this, id] { RemoveIfIdle(id); }); });
}

// The copy here goes last, since it is what tells a later process of the others.
void Snapshots::RemoveIfIdle(const std::string& id) {
  const auto is_idle = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto wanted = last_wanted_.find(id);
    return wanted != last_wanted_.end() && loop_.Now() >= wanted->second + linger_ &&
           !held_.contains(id);
  };
  for (const Storage& storage : config_->storages) {
    if (!config_->mounts_volumes || storage.local_path.empty()) continue;
    const MutexLock storage_lock(storage_mutexes_.at(storage.name));
    {
      const MutexLock lock(mutex_);
      if (!is_idle()) return;
    }
    const absl::Status removed =
        RemoveDirectory(absl::StrCat(storage.local_path, "/", DirectoryOf(id).FullPath()));
    if (!removed.ok()) log::Warning("cannot remove a snapshot", {{"error", removed}});
  }
  const MutexLock lock(mutex_);
  if (!is_idle()) return;
  last_wanted_.erase(id);
  unlink((PathOf(id) + kPartSuffix).c_str());
  unlink(PathOf(id).c_str());
}

}  // namespace slipway::submitter::provisioning

#include "services/submitter/logs/log_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/logs/log_format.h"

namespace slipway::submitter {
namespace {

constexpr char kExpiredSuffix[] = ".expired";

}  // namespace

absl::StatusOr<LogWriter> LogStore::OpenWriter(const AttemptKey& key,
                                               const ReplicaId& replica) const {
  return LogWriter::Open(Directory(key, replica), max_bytes_);
}

std::string LogStore::Directory(const AttemptKey& key, const ReplicaId& replica) const {
  return absl::StrCat(AttemptDirectory(key), "/", replica.role, ".", replica.index);
}

std::vector<int> LogStore::Attempts(const std::string& experiment_id) const {
  std::vector<int> attempts;
  for (const std::string& name : ListDirectory(absl::StrCat(root_, "/", experiment_id))) {
    if (int attempt = 0; absl::SimpleAtoi(name, &attempt)) attempts.push_back(attempt);
  }
  std::ranges::sort(attempts);
  return attempts;
}

std::vector<ReplicaId> LogStore::Replicas(const AttemptKey& key) const {
  std::vector<ReplicaId> replicas;
  for (const std::string& name : ListDirectory(AttemptDirectory(key))) {
    const size_t dot = name.rfind('.');
    ReplicaId replica{.role = name.substr(0, dot)};
    if (absl::SimpleAtoi(name.substr(dot + 1), &replica.index)) replicas.push_back(replica);
  }
  std::ranges::sort(replicas);
  return replicas;
}

bool LogStore::HasStartMark(const AttemptKey& key) const {
  return std::ranges::any_of(Replicas(key), [&](const ReplicaId& replica) {
    return access(StartMarkPath(Directory(key, replica)).c_str(), F_OK) == 0;
  });
}

absl::Time LogStore::LastOutputTime(const AttemptKey& key) const {
  absl::Time last = absl::InfinitePast();
  for (const ReplicaId& replica : Replicas(key)) {
    const std::string directory = Directory(key, replica);
    const std::vector<uint64_t> segments = ListSegments(directory);
    if (segments.empty()) continue;
    // Unless the file is opened, NFS may give a time that is a minute old.
    const FileDescriptor segment(
        open(SegmentPath(directory, segments.back()).c_str(), O_RDONLY | O_CLOEXEC));
    if (struct stat file = {}; fstat(segment.get(), &file) == 0) {
      last = std::max(last, absl::TimeFromTimespec(file.st_mtim));
    }
  }
  return last;
}

absl::Status LogStore::Remove(const std::string& experiment_id) const {
  return RemoveDirectory(absl::StrCat(root_, "/", experiment_id));
}

absl::Status LogStore::ExpireThrough(const AttemptKey& last) const {
  for (const int attempt : Attempts(last.experiment_id)) {
    if (attempt > last.attempt) break;
    const std::string directory = AttemptDirectory({last.experiment_id, attempt});
    const std::string mark = directory + kExpiredSuffix;
    const FileDescriptor file(open(mark.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!file.valid()) return FileError("create", mark);
    RETURN_IF_ERROR(RemoveDirectory(directory));
  }
  return absl::OkStatus();
}

absl::Status LogStore::RequireUnexpired(const AttemptKey& key) const {
  if (access((AttemptDirectory(key) + kExpiredSuffix).c_str(), F_OK) != 0) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the logs of attempt ", key.attempt,
                   " have expired: they were older than this server keeps logs (keepLogs)"));
}

bool LogStore::HasExpiredAttempts(const std::string& experiment_id) const {
  return std::ranges::any_of(
      ListDirectory(absl::StrCat(root_, "/", experiment_id)),
      [](const std::string& name) { return absl::EndsWith(name, kExpiredSuffix); });
}

std::string LogStore::AttemptDirectory(const AttemptKey& key) const {
  return absl::StrCat(root_, "/", key.experiment_id, "/", key.attempt);
}

}  // namespace slipway::submitter

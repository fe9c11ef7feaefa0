#include "services/submitter/logs/log_store.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "services/submitter/files/directory.h"
#include "services/submitter/logs/log_format.h"

namespace slipway::submitter {

absl::StatusOr<LogWriter> LogStore::OpenWriter(const AttemptKey& key,
                                               const ReplicaId& replica) const {
  return LogWriter::Open(Directory(key, replica), max_bytes_);
}

std::string LogStore::Directory(const AttemptKey& key, const ReplicaId& replica) const {
  return absl::StrCat(root_, "/", key.experiment_id, "/", key.attempt, "/", replica.role, ".",
                      replica.index);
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
  for (const std::string& name :
       ListDirectory(absl::StrCat(root_, "/", key.experiment_id, "/", key.attempt))) {
    const size_t dot = name.rfind('.');
    ReplicaId replica{.role = name.substr(0, dot)};
    if (absl::SimpleAtoi(name.substr(dot + 1), &replica.index)) replicas.push_back(replica);
  }
  std::ranges::sort(replicas);
  return replicas;
}

absl::Time LogStore::LastOutputTime(const AttemptKey& key) const {
  absl::Time last = absl::InfinitePast();
  for (const ReplicaId& replica : Replicas(key)) {
    const std::string directory = Directory(key, replica);
    const std::vector<uint64_t> segments = ListSegments(directory);
    struct stat file = {};
    if (!segments.empty() && stat(SegmentPath(directory, segments.back()).c_str(), &file) == 0) {
      last = std::max(last, absl::TimeFromTimespec(file.st_mtim));
    }
  }
  return last;
}

absl::Status LogStore::Remove(const std::string& experiment_id) const {
  return RemoveDirectory(absl::StrCat(root_, "/", experiment_id));
}

}  // namespace slipway::submitter

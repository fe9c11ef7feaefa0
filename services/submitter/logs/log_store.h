#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/submitter/base/attempt_key.h"
#include "services/submitter/logs/log_writer.h"

namespace slipway::submitter {

struct ReplicaId {
  // As the spec spells it.
  std::string role;
  int index = 0;

  auto operator<=>(const ReplicaId&) const = default;
};

// Where the logs of all replicas lie: ROOT/EXPERIMENT/ATTEMPT/ROLE.INDEX/. Thread-safe.
class LogStore {
 public:
  // `max_bytes` caps each replica's log.
  LogStore(std::string root, int64_t max_bytes) : root_(std::move(root)), max_bytes_(max_bytes) {}

  absl::StatusOr<LogWriter> OpenWriter(const AttemptKey& key, const ReplicaId& replica) const;

  std::string AttemptDirectory(const AttemptKey& key) const;
  std::string Directory(const AttemptKey& key, const ReplicaId& replica) const;
  int64_t max_bytes() const { return max_bytes_; }

  // The attempts that have logs, in order.
  std::vector<int> Attempts(const std::string& experiment_id) const;

  // The replicas that have a log, in order.
  std::vector<ReplicaId> Replicas(const AttemptKey& key) const;

  // Whether a supervisor has ever begun one of its replicas.
  bool HasStartMark(const AttemptKey& key) const;

  // When any replica last wrote. InfinitePast if none has.
  absl::Time LastOutputTime(const AttemptKey& key) const;

  absl::Status Remove(const std::string& experiment_id) const;

  // Replaces the logs of this attempt, and of those before it, with an empty file each,
  // ROOT/EXPERIMENT/ATTEMPT.expired.
  absl::Status ExpireThrough(const AttemptKey& last) const;
  // FAILED_PRECONDITION, in users' words, if the attempt's logs have expired.
  absl::Status RequireUnexpired(const AttemptKey& key) const;
  bool HasExpiredAttempts(const std::string& experiment_id) const;

 private:
  std::string root_;
  int64_t max_bytes_;
};

}  // namespace slipway::submitter

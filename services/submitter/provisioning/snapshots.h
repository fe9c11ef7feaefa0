#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "common/event/event_loop.h"
#include "services/submitter/base/attempt_key.h"
#include "services/submitter/provisioning/areas.h"

namespace slipway::submitter::provisioning {

// The archives of snapshots: one copy here, and on a cluster one on a storage, however many
// attempts use it. Both go once none has for a while. Thread-safe.
class Snapshots {
 public:
  // `linger` must outlast the way from Keep to Hold.
  explicit Snapshots(std::shared_ptr<const TargetConfig> config,
                     absl::Duration linger = absl::Minutes(5))
      : config_(std::move(config)), linger_(linger) {
    for (const Storage& storage : config_->storages) storage_mutexes_[storage.name];
  }

  // Before all else. Takes over what an earlier process left in `root`.
  absl::Status Open(const std::string& root);

  struct Piece {
    absl::string_view bytes;
    int64_t offset = 0;
    // Of the whole archive.
    int64_t size = 0;
  };
  // As SnapshotSinkService.KeepSnapshot.
  absl::Status Keep(const std::string& id, const Piece& piece);

  void Hold(const std::string& id, const AttemptKey& key);
  void Release(const AttemptKey& key);

  std::string PathOf(const std::string& id) const { return root_ + "/" + id; }

  // Where pods find it, once it is published.
  Directory DirectoryOf(const std::string& id) const;
  // Waits for the storage.
  absl::Status Publish(const std::string& id, const Storage& storage);

 private:
  void Touch(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RemoveIfIdle(const std::string& id);

  const std::shared_ptr<const TargetConfig> config_;
  const absl::Duration linger_;
  std::string root_;
  // Sets this submitter's copies apart from those of others that share a storage.
  std::string name_;

  // By storage. Each is taken before `mutex_`, so that a storage that hangs delays only those who
  // wait for it.
  std::map<std::string, Mutex> storage_mutexes_;
  Mutex mutex_;
  std::map<std::string, absl::Time> last_wanted_ ABSL_GUARDED_BY(mutex_);
  std::map<AttemptKey, std::string> holders_ ABSL_GUARDED_BY(mutex_);
  std::multiset<std::string> held_ ABSL_GUARDED_BY(mutex_);
  EventLoop loop_;
};

}  // namespace slipway::submitter::provisioning

#pragma once

#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/mutex.h"

namespace slipway::submitter {

// Keeps a submitter that has run jobs from serving another experiment store than theirs. Such a
// store is mostly an accident, and would look as if every experiment had vanished. Thread-safe.
class StoreGuard {
 public:
  // `accepted` is the installation that the admin lets in all the same. It may be empty.
  explicit StoreGuard(std::string accepted) : accepted_(std::move(accepted)) {}

  // Notes that jobs of this installation may have run.
  void Add(const std::string& installation_id) {
    const MutexLock lock(mutex_);
    known_.insert(installation_id);
  }

  absl::Status Check(const std::string& installation_id) const {
    const MutexLock lock(mutex_);
    if (known_.empty() || known_.contains(installation_id)) return absl::OkStatus();
    if (!accepted_.empty() && installation_id == accepted_) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        "the experiment store (installation ", installation_id,
        ") is not the one that this submitter has run jobs for (", absl::StrJoin(known_, ", "),
        "). Correct --database, or put a backup back with --restore-from. To go on without those "
        "experiments, give the submitter --accept-installation ",
        installation_id));
  }

 private:
  const std::string accepted_;
  mutable Mutex mutex_;
  std::set<std::string> known_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::submitter

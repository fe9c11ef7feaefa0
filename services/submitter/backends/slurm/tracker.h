#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "common/base/backoff.h"
#include "services/submitter/backends/slurm/tracked_attempt.h"

namespace slipway::submitter::slurm {

// Takes attempts from their launch to their end, as backend.h describes: it submits them one at a
// time, and reads their files. For the thread of its loop, which must be stopped before this is
// destroyed.
class Tracker {
 public:
  Tracker(EventLoop& loop, const BackendContext& context, const Site& site, Client& client);

  void Launch(std::shared_ptr<const Job> job, const History& history);
  void FinishResuming();
  void Stop(const AttemptKey& key);
  void Forget(const AttemptKey& key);
  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids);

 private:
  struct Entry {
    TrackedAttempt attempt;
    // On the monotonic clock. Its files are read less often the longer they have stood still.
    absl::Duration last_news;
    absl::Duration next_reading;
    bool awaits_submission = false;
  };

  void Track(const AttemptKey& key, TrackedAttempt attempt);
  void Refresh(const AttemptKey& key);
  void ReadSoon(absl::Duration delay);
  void ReadDue();
  void SubmitNext();
  void HandleSubmission(const AttemptKey& key, const absl::StatusOr<std::string>& job_id);
  std::set<std::string> ExpectedJobs() const;
  bool HandleListing();
  void LookForStraysSoon();
  bool CancelStrays();

  EventLoop& loop_;
  const BackendContext context_;
  const Site& site_;
  Client& client_;
  std::map<AttemptKey, Entry> entries_;
  // Launched and not forgotten.
  std::set<AttemptKey> known_;
  OperationHandle reading_timer_;
  absl::Duration reading_time_ = absl::InfiniteDuration();

  // Those that wait to be submitted, oldest first.
  std::list<AttemptKey> submit_queue_;
  // While sbatch runs, and for a pause after it has failed.
  bool is_submitting_ = false;
  OperationHandle submit_timer_;
  Backoff submit_backoff_;
  std::string submit_error_;

  // Jobs that no attempt needs may be in the queue, until a listing after this shows none.
  std::optional<uint64_t> stray_mark_;
  // By id: when each that still runs was first seen.
  std::map<std::string, absl::Time> strays_;

  QueueWatch queue_;
  BlockingWorker submitter_;
  BlockingWorker remover_;
};

}  // namespace slipway::submitter::slurm

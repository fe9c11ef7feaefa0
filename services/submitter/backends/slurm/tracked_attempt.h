#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "services/submitter/backends/slurm/assessment.h"
#include "services/submitter/backends/slurm/queue_watch.h"

namespace slipway::submitter::slurm {

// One attempt, from its directory being complete until nothing of it runs. For one thread.
//
// It may be submitted any number of times, since only the job that claims it starts anything. So an
// sbatch with an unknown outcome costs at worst a duplicate, which is cancelled. A stop writes a
// claim with no job id, after which no job can start it.
class TrackedAttempt {
 public:
  // `job` is null for an orphan. `may_exist` says that an earlier process may have submitted it,
  // and `job_id` that it did.
  TrackedAttempt(const Site& site, QueueWatch& queue, const Manifest& manifest,
                 std::shared_ptr<const Job> job, bool may_exist, std::string job_id);

  // Reads its files, and acts on them and on the last listing. Returns what is new, if anything.
  // `submit_error` says why Slurm takes no jobs at present.
  std::optional<Report> Refresh(absl::Time now, const std::string& submit_error);

  void Stop(absl::Time now);

  bool WantsSubmission() const { return stage_ == Stage::kUnsubmitted && !stop_time_; }
  void NoteSubmitting() { stage_ = Stage::kSubmitting; }
  void NoteSubmitted(const absl::StatusOr<std::string>& job_id);

  const std::shared_ptr<const Job>& job() const { return job_; }
  // Empty until it is known.
  const std::string& job_id() const { return job_id_; }
  bool is_claimed() const { return stage_ == Stage::kClaimed; }
  // No job of it can be left in Slurm's queue.
  bool ended_cleanly() const { return ended_cleanly_; }

 private:
  enum class Stage {
    kUnsubmitted,
    kSubmitting,
    // sbatch may or may not have made a job. A listing after `mark_` will tell.
    kMaybeSubmitted,
    kSubmitted,
    // By the job `job_id_`. A listing after `mark_` that lacks it has forgotten it.
    kClaimed,
  };

  absl::StatusOr<Report> Examine(absl::Time now, const std::string& submit_error);
  Report BeforeClaim(absl::Time now, const std::string& submit_error);
  Report WhilePending(const SlurmJob& job, absl::Time now);
  Failure ExplainUnclaimedEnd() const;
  absl::StatusOr<Report> AfterClaim(const Claim& claim, absl::Time now);
  absl::StatusOr<Evidence> Gather(const Claim& claim);
  // In the last listing, or in the accounts. Null if it is in neither.
  const SlurmJob* FindOwnJob() const;
  void CancelOncePerListing(bool own_too);

  const Site& site_;
  QueueWatch& queue_;
  const RunDirectory run_;
  const std::string name_;
  const size_t replicas_;
  const std::shared_ptr<const Job> job_;
  Stage stage_;
  std::string job_id_;
  uint64_t mark_;
  // This process submitted it, and no listing has shown it yet.
  bool is_unseen_ = false;
  std::optional<Failure> refusal_;
  // A reason that waiting cannot cure, and since when Slurm has given it.
  std::optional<std::pair<absl::Time, uint64_t>> hopeless_since_;
  std::optional<absl::Time> estimate_;
  std::optional<uint64_t> signal_mark_;
  std::optional<uint64_t> cancel_mark_;
  std::optional<absl::Time> stop_time_;
  bool stop_written_ = false;
  bool asked_for_listing_ = false;
  bool ended_cleanly_ = false;
  // Tells whether a report says anything new.
  std::string last_fingerprint_;
};

}  // namespace slipway::submitter::slurm

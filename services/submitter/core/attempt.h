#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "services/submitter/backend.h"
#include "services/submitter/core/verdict.h"

namespace slipway::submitter {

// What must outlast a restart of an attempt that has not ended.
struct Progress {
  // Empty until the backend reports one.
  Replicas replicas;
  std::string memo;
  std::optional<Verdict> verdict;
  // With a verdict: when whatever still runs is stopped.
  absl::Time stop_time = absl::InfiniteFuture();
  // That time has come, so replicas that end from now on did not end by themselves.
  bool stopping = false;
};

// One attempt, from its order to its end. It does no I/O and reads no clock: its owner feeds it
// news, calls Decide, and stores the progress before acting on it.
class Attempt {
 public:
  Attempt(std::shared_ptr<const Job> job, Progress progress, absl::Duration finish_grace);

  void Absorb(Report report, absl::Time now);

  void OrderStop() { stop_ordered_ = true; }

  // Gives logs that are behind, as after a restart, time to catch up before silence counts.
  void AllowLogsToCatchUp(absl::Time now);

  // Draws the conclusions that are due. `last_output` is asked only when a stall is suspected.
  void Decide(absl::Time now, absl::FunctionRef<absl::Time()> last_output);

  // When Decide must run again even if nothing happens.
  absl::Time NextDeadline() const;

  // Without the cause's log lines.
  v1::AttemptObservation Observe() const;

  const std::shared_ptr<const Job>& job() const { return job_; }
  const Progress& progress() const { return progress_; }
  bool ended() const { return end_time_.has_value(); }

  // Whether the progress has changed in a way that must be stored.
  bool unsaved() const { return unsaved_; }
  void MarkSaved() { unsaved_ = false; }

 private:
  void ListReplicas();
  void AbsorbReplica(v1::Replica replica, absl::Time now);
  std::optional<Verdict> FirstVerdict(absl::Time now, absl::FunctionRef<absl::Time()> last_output);
  std::optional<absl::Time> StartTime() const;
  absl::Duration StallTimeout() const;
  absl::Time StallTime() const;
  std::string WaitingMessage() const;

  std::shared_ptr<const Job> job_;
  Progress progress_;
  absl::Duration finish_grace_;
  std::string waiting_;
  std::string code_commit_;
  std::optional<Failure> failure_;
  bool stop_ordered_ = false;
  bool logs_interrupted_ = false;
  absl::Time last_output_ = absl::InfinitePast();
  absl::Time logs_caught_up_ = absl::InfinitePast();
  std::optional<absl::Time> end_time_;
  bool unsaved_ = false;
};

}  // namespace slipway::submitter

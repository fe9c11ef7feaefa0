#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backend/resource_use.h"
#include "services/submitter/core/cause.h"
#include "services/submitter/core/verdict.h"
#include "slipway/v1/inspection_service.pb.h"

namespace slipway::submitter {

// What must outlast a restart of an attempt that has not ended.
struct Progress {
  // Empty until the backend reports one.
  Replicas replicas;
  std::string memo;
  // Once there is one, whatever still runs is stopped.
  std::optional<Verdict> verdict;
  // After a stall, once it has been looked into.
  std::optional<v1::Cause> stall;
};

// What an attempt may ask of its replicas' logs.
struct LogQueries {
  absl::FunctionRef<absl::Time()> last_output;
  CauseFinder::ReadReport crash_report;
};

// One attempt, from its order to its end. It does no I/O and reads no clock: its owner feeds it
// news, calls Decide, and stores the progress before acting on it.
class Attempt {
 public:
  // `finish_grace` is for an Evaluator whose spec sets none.
  Attempt(std::shared_ptr<const Job> job, Progress progress, absl::Duration finish_grace);

  void Absorb(Report report, absl::Time now);

  void OrderStop() { stop_ordered_ = true; }

  // Gives logs that are behind, as after a restart, time to catch up before silence counts.
  void AllowLogsToCatchUp(absl::Time now);

  // Takes a time in which nothing could be seen, and which has just ended, off the job's silence.
  void ExcuseSilence(absl::Duration unseen, absl::Time now,
                     absl::FunctionRef<absl::Time()> last_output);

  // Takes a sample of a running replica, and returns what all its samples add up to.
  v1::ResourceUse NoteUse(const v1::ReplicaUse& sample);

  // Whether its progress is counted by the steps of its metrics, and not by its output.
  bool CountsSteps() const;
  // Notes a look at those, which began at `time`.
  void NoteSteps(absl::Time time, bool have_advanced);

  // Whether it has stalled, and is to be looked into before it is stopped.
  bool AwaitsDiagnosis() const;
  // `summary` is added to the message.
  void NoteDiagnosis(v1::Cause cause, const std::string& summary);

  // Draws the conclusions that are due. It asks the logs only about a failure or a likely stall.
  void Decide(absl::Time now, const LogQueries& logs);

  // When Decide must run again even if nothing happens.
  absl::Time NextDeadline() const;

  internal::v1::AttemptObservation Observe() const;

  const std::shared_ptr<const Job>& job() const { return job_; }
  const Progress& progress() const { return progress_; }
  // When the last of its replicas started, if all have.
  std::optional<absl::Time> StartTime() const;
  absl::Duration StallTimeout() const;
  // A diagnosis may itself end the replicas, and must still be part of the result.
  bool ended() const { return end_time_.has_value() && !AwaitsDiagnosis(); }

  // Whether the progress has changed in a way that must be stored.
  bool unsaved() const { return unsaved_; }
  void MarkSaved() { unsaved_ = false; }

 private:
  void ListReplicas();
  void AbsorbReplica(v1::Replica replica, absl::Time now);
  std::optional<Verdict> FirstVerdict(absl::Time now, const LogQueries& logs);
  // Until when replicas that still run may change what `judged` says.
  absl::Time PatienceFor(const Verdict& judged, absl::Time now, const LogQueries& logs);
  void FindCause(const LogQueries& logs);
  std::string RunningMessage() const;
  void AddSamples(int rank, v1::Replica& replica);
  absl::Time StallTime() const;
  std::string WaitingMessage() const;

  std::shared_ptr<const Job> job_;
  Progress progress_;
  absl::Duration evaluator_grace_;
  // While a verdict is held back for replicas that still run: until when.
  std::optional<absl::Time> held_until_;
  std::optional<absl::Time> first_failure_seen_;
  CauseFinder cause_finder_;
  std::optional<CrashReport> crash_report_;
  JobDirectories places_;
  std::string waiting_;
  std::string code_commit_;
  std::optional<Failure> failure_;
  bool held_back_ = false;
  bool stop_ordered_ = false;
  bool logs_interrupted_ = false;
  // The last progress, or later by the time that has been excused.
  absl::Time silent_since_ = absl::InfinitePast();
  absl::Time steps_seen_ = absl::InfinitePast();
  // By rank.
  std::map<int, UseTotals> uses_;
  absl::Time logs_caught_up_ = absl::InfinitePast();
  std::optional<absl::Time> end_time_;
  bool unsaved_ = false;
};

}  // namespace slipway::submitter

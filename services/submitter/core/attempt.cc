#include "services/submitter/core/attempt.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "common/spec/names.h"
#include "services/submitter/core/summary.h"

namespace slipway::submitter {
namespace {

constexpr size_t kLongestMessage = 2000;
constexpr absl::Duration kLogCatchUp = absl::Seconds(10);
// How long a replica that may have failed first gets to exit by itself.
constexpr absl::Duration kSuspectPatience = absl::Seconds(10);

void MarkStopped(v1::Replica& replica) {
  replica.set_state(v1::REPLICA_STATE_STOPPED);
  replica.clear_reason();
  replica.clear_message();
}

}  // namespace

Attempt::Attempt(std::shared_ptr<const Job> job, Progress progress, absl::Duration finish_grace)
    : job_(std::move(job)), progress_(std::move(progress)), evaluator_grace_(finish_grace) {
  const v1::RunPolicy& policy = job_->plan.spec().run_policy();
  if (policy.has_evaluator_grace_seconds()) {
    evaluator_grace_ = absl::Seconds(policy.evaluator_grace_seconds());
  }
}

void Attempt::Absorb(Report report, absl::Time now) {
  if (end_time_) return;
  for (v1::Replica& replica : report.replicas) AbsorbReplica(std::move(replica), now);
  if (report.waiting) waiting_ = Abridge(*report.waiting, kLongestMessage);
  if (report.held_back) held_back_ = *report.held_back;
  if (report.code_commit) code_commit_ = *std::move(report.code_commit);
  if (report.places) places_ = *std::move(report.places);
  if (!failure_) failure_ = std::move(report.failure);
  if (report.memo && *report.memo != progress_.memo) {
    progress_.memo = *std::move(report.memo);
    unsaved_ = true;
  }
  if (report.logs_interrupted && std::exchange(logs_interrupted_, *report.logs_interrupted)) {
    AllowLogsToCatchUp(now);
  }
  if (!report.gone) return;
  for (int rank = 0; rank < progress_.replicas.size(); ++rank) {
    v1::Replica& replica = progress_.replicas[rank];
    if (HasEnded(replica)) continue;
    MarkStopped(replica);
    AddSamples(rank, replica);
    if (replica.has_start_time()) *replica.mutable_end_time() = ToProto(now);
  }
  end_time_ = now;
  unsaved_ = true;
}

void Attempt::ListReplicas() {
  for (const Role& role : job_->group.roles) {
    for (int index = 0; index < role.replicas; ++index) {
      v1::Replica& replica = *progress_.replicas.Add();
      replica.set_role(role.name);
      replica.set_index(index);
      replica.set_state(v1::REPLICA_STATE_WAITING);
    }
  }
}

void Attempt::AbsorbReplica(v1::Replica replica, absl::Time now) {
  const std::vector<Role>& roles = job_->group.roles;
  const auto role = std::ranges::find(roles, replica.role(), &Role::name);
  if (role == roles.end() || replica.index() < 0 || replica.index() >= role->replicas) return;
  const int rank = job_->group.RankOf(replica.role(), replica.index());
  if (progress_.replicas.empty()) ListReplicas();
  v1::Replica& known = progress_.replicas[rank];
  if (HasEnded(known)) return;

  replica.set_message(Abridge(replica.message(), kLongestMessage));
  if (!replica.has_start_time() && known.has_start_time()) {
    *replica.mutable_start_time() = known.start_time();
  }
  if (replica.pid() == 0) replica.set_pid(known.pid());
  if (HasEnded(replica)) {
    if (!replica.has_end_time()) *replica.mutable_end_time() = ToProto(now);
    AddSamples(rank, replica);
    if (progress_.verdict) {
      const std::optional<int> cause = progress_.verdict->cause;
      // The silence may have been that of a lost node, and of the peers that waited for it.
      if (progress_.verdict->reason == v1::REASON_STALLED &&
          replica.reason() == v1::REASON_PREEMPTED) {
        progress_.verdict->cause = rank;
      } else if (!cause || !EndedUnaided(replica, progress_.replicas[*cause])) {
        MarkStopped(replica);
      }
    }
    if (replica.state() == v1::REPLICA_STATE_FAILED) ExplainFailure(*role, replica);
    unsaved_ = true;
  }
  known = std::move(replica);
}

void Attempt::AddSamples(int rank, v1::Replica& replica) {
  auto samples = uses_.extract(rank);
  if (samples.empty()) return;
  samples.mapped().Add(replica.use());
  *replica.mutable_use() = samples.mapped().Get();
}

v1::ResourceUse Attempt::NoteUse(const v1::ReplicaUse& sample) {
  if (!sample.has_use()) return {};
  UseTotals& totals = uses_[job_->group.RankOf(sample.role(), sample.index())];
  totals.Add(sample.use());
  return totals.Get();
}

bool Attempt::CountsSteps() const { return job_->plan.spec().run_policy().progress() == "step"; }

void Attempt::NoteSteps(absl::Time time, bool have_advanced) {
  steps_seen_ = time;
  if (have_advanced) silent_since_ = std::max(silent_since_, time);
}

bool Attempt::AwaitsDiagnosis() const {
  return progress_.verdict && progress_.verdict->reason == v1::REASON_STALLED && !progress_.stall;
}

void Attempt::NoteDiagnosis(v1::Cause cause, const std::string& summary) {
  if (!AwaitsDiagnosis()) return;
  progress_.stall = std::move(cause);
  std::string& message = progress_.verdict->message;
  if (!summary.empty()) message = Abridge(absl::StrCat(message, "; ", summary), kLongestMessage);
  unsaved_ = true;
}

void Attempt::AllowLogsToCatchUp(absl::Time now) {
  logs_caught_up_ = now + std::min(kLogCatchUp, StallTimeout());
}

void Attempt::ExcuseSilence(absl::Duration unseen, absl::Time now,
                            absl::FunctionRef<absl::Time()> last_output) {
  if (StallTimeout() == absl::InfiniteDuration()) return;
  const std::optional<absl::Time> start = StartTime();
  if (!start) return;
  if (!CountsSteps()) silent_since_ = std::max(silent_since_, last_output());
  silent_since_ = std::min(now, std::max(silent_since_, *start) + unseen);
}

void Attempt::Decide(absl::Time now, const LogQueries& logs) {
  std::optional<Verdict>& verdict = progress_.verdict;
  if (crash_report_) return;
  if (!verdict) {
    verdict = FirstVerdict(now, logs);
    unsaved_ |= verdict.has_value();
  } else if (verdict->cause) {
    // News travels unevenly, so an earlier end may have come to light since.
    verdict = Judge(job_->group, progress_.replicas);
  }
  if (ended() && verdict->cause) FindCause(logs);
}

std::optional<Verdict> Attempt::FirstVerdict(absl::Time now, const LogQueries& logs) {
  held_until_.reset();
  std::optional<Verdict> judged = Judge(job_->group, progress_.replicas);
  if (judged && (judged->state == internal::v1::ATTEMPT_STATE_SUCCEEDED || !failure_)) {
    if (ended() || stop_ordered_ || failure_) return judged;
    const absl::Time patience = PatienceFor(*judged, now, logs);
    if (now >= patience) return judged;
    held_until_ = patience;
    return std::nullopt;
  }
  if (failure_) {
    return Verdict{internal::v1::ATTEMPT_STATE_FAILED, failure_->reason,
                   Abridge(failure_->message, kLongestMessage)};
  }
  if (stop_ordered_) return Verdict{internal::v1::ATTEMPT_STATE_STOPPED};
  if (ended()) {
    return Verdict{internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_LOST,
                   "the job is gone from its backend, and left no result"};
  }
  if (now < StallTime()) return std::nullopt;
  if (!CountsSteps()) silent_since_ = std::max(silent_since_, logs.last_output());
  if ((CountsSteps() ? steps_seen_ : now) < StallTime()) return std::nullopt;
  const std::string summary = RunningMessage();
  return Verdict{
      internal::v1::ATTEMPT_STATE_FAILED, v1::REASON_STALLED,
      absl::StrCat(
          CountsSteps() ? "no metric reached a new step for " : "no replica wrote any output for ",
          absl::FormatDuration(StallTimeout()), summary.empty() ? "" : "; ", summary)};
}

absl::Time Attempt::PatienceFor(const Verdict& judged, absl::Time now, const LogQueries& logs) {
  const Replicas& replicas = progress_.replicas;
  if (!judged.cause) {
    if (!HasStragglers(job_->group, replicas)) return now;
    return SuccessTime(job_->group, replicas) + evaluator_grace_;
  }
  if (!first_failure_seen_) first_failure_seen_ = now;
  if (!cause_finder_.SuspectsRunningReplica(replicas, *judged.cause, logs.crash_report)) return now;
  return *first_failure_seen_ + kSuspectPatience;
}

void Attempt::FindCause(const LogQueries& logs) {
  auto [rank, report] =
      CauseFinder::Find(progress_.replicas, *progress_.verdict->cause, logs.crash_report);
  v1::Replica& replica = progress_.replicas[rank];
  replica.set_state(v1::REPLICA_STATE_FAILED);
  if (!report.exception.empty()) {
    replica.set_reason(v1::REASON_EXIT_CODE);
    replica.set_message("raised " + report.exception);
  }
  progress_.verdict = Blame(job_->group, progress_.replicas, rank, report.exception);
  crash_report_ = std::move(report);
}

absl::Time Attempt::NextDeadline() const {
  if (progress_.verdict) return absl::InfiniteFuture();
  // Only a look at the steps can show such a stall, and that is news.
  if (!held_until_ && CountsSteps()) return absl::InfiniteFuture();
  return held_until_.value_or(StallTime());
}

std::string Attempt::RunningMessage() const {
  if (progress_.verdict) return "";
  if (first_failure_seen_) return "a replica has failed; waiting to see whether another did first";
  return Abridge(SummariseRunning(job_->group, progress_.replicas, evaluator_grace_),
                 kLongestMessage);
}

std::optional<absl::Time> Attempt::StartTime() const {
  std::optional<absl::Time> last;
  for (const v1::Replica& replica : progress_.replicas) {
    if (!replica.has_start_time()) return std::nullopt;
    last = std::max(last, std::optional(FromProto(replica.start_time())));
  }
  return last;
}

absl::Duration Attempt::StallTimeout() const {
  const int seconds = job_->plan.spec().run_policy().stall_timeout_seconds();
  return seconds > 0 ? absl::Seconds(seconds) : absl::InfiniteDuration();
}

absl::Time Attempt::StallTime() const {
  const std::optional<absl::Time> start = StartTime();
  if (!start || logs_interrupted_) return absl::InfiniteFuture();
  return std::max(std::max(*start, silent_since_) + StallTimeout(), logs_caught_up_);
}

std::string Attempt::WaitingMessage() const {
  if (!waiting_.empty()) return waiting_;
  for (const v1::Replica& replica : progress_.replicas) {
    if (replica.state() == v1::REPLICA_STATE_WAITING && !replica.message().empty()) {
      return absl::StrCat(ReplicaName(replica.role(), replica.index()), ": ", replica.message());
    }
  }
  return "";
}

internal::v1::AttemptObservation Attempt::Observe() const {
  internal::v1::AttemptObservation observation;
  observation.set_experiment_id(job_->plan.experiment_id());
  observation.set_attempt(job_->plan.attempt());
  observation.set_code_commit(code_commit_);
  observation.set_working_directory(ToUtf8(places_.working_directory));
  observation.set_job_directory(ToUtf8(places_.job_directory));
  *observation.mutable_replicas() = progress_.replicas;
  const std::optional<absl::Time> start = StartTime();
  if (start) *observation.mutable_start_time() = ToProto(*start);
  if (!ended()) {
    observation.set_state(start ? internal::v1::ATTEMPT_STATE_RUNNING
                                : internal::v1::ATTEMPT_STATE_WAITING);
    observation.set_held_back(held_back_ && !start);
    observation.set_message(start ? RunningMessage() : WaitingMessage());
    return observation;
  }
  const Verdict& verdict = *progress_.verdict;
  observation.set_state(verdict.state);
  observation.set_reason(verdict.reason);
  observation.set_message(
      verdict.state == internal::v1::ATTEMPT_STATE_SUCCEEDED
          ? Abridge(SummariseSuccess(job_->group, progress_.replicas), kLongestMessage)
          : verdict.message);
  *observation.mutable_end_time() = ToProto(*end_time_);
  if (verdict.cause) {
    const v1::Replica& replica = progress_.replicas[*verdict.cause];
    v1::Cause& cause = *observation.mutable_cause();
    cause.set_role(replica.role());
    cause.set_index(replica.index());
    if (replica.has_exit_code()) cause.set_exit_code(replica.exit_code());
    cause.set_exception(crash_report_->exception);
    cause.mutable_last_log_lines()->Add(crash_report_->lines.begin(), crash_report_->lines.end());
  } else if (progress_.stall && !progress_.stall->role().empty()) {
    *observation.mutable_cause() = *progress_.stall;
  }
  return observation;
}

}  // namespace slipway::submitter

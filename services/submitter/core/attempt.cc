#include "services/submitter/core/attempt.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "common/spec/names.h"

namespace slipway::submitter {
namespace {

constexpr size_t kLongestMessage = 2000;
constexpr absl::Duration kLogCatchUp = absl::Seconds(10);

void MarkStopped(v1::Replica& replica) {
  replica.set_state(v1::REPLICA_STATE_STOPPED);
  replica.clear_reason();
  replica.clear_message();
}

}  // namespace

Attempt::Attempt(std::shared_ptr<const Job> job, Progress progress, absl::Duration finish_grace)
    : job_(std::move(job)), progress_(std::move(progress)), finish_grace_(finish_grace) {}

void Attempt::Absorb(Report report, absl::Time now) {
  if (ended()) return;
  for (v1::Replica& replica : report.replicas) AbsorbReplica(std::move(replica), now);
  if (report.waiting) waiting_ = Abridge(*report.waiting, kLongestMessage);
  if (report.code_commit) code_commit_ = *std::move(report.code_commit);
  if (!failure_) failure_ = std::move(report.failure);
  if (report.memo && *report.memo != progress_.memo) {
    progress_.memo = *std::move(report.memo);
    unsaved_ = true;
  }
  if (report.logs_interrupted && std::exchange(logs_interrupted_, *report.logs_interrupted)) {
    AllowLogsToCatchUp(now);
  }
  if (!report.gone) return;
  for (v1::Replica& replica : progress_.replicas) {
    if (HasEnded(replica)) continue;
    MarkStopped(replica);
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
  int rank = replica.index();
  for (auto earlier = roles.begin(); earlier != role; ++earlier) rank += earlier->replicas;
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
    if (progress_.stopping) {
      const std::optional<int> cause = progress_.verdict->cause;
      if (!cause || !EndedUnaided(replica, progress_.replicas[*cause])) MarkStopped(replica);
    }
    if (replica.state() == v1::REPLICA_STATE_FAILED) ExplainFailure(*role, replica);
    unsaved_ = true;
  }
  known = std::move(replica);
}

void Attempt::AllowLogsToCatchUp(absl::Time now) {
  logs_caught_up_ = now + std::min(kLogCatchUp, StallTimeout());
}

void Attempt::Decide(absl::Time now, absl::FunctionRef<absl::Time()> last_output) {
  std::optional<Verdict>& verdict = progress_.verdict;
  if (!verdict) {
    verdict = FirstVerdict(now, last_output);
    if (!verdict) return;
    progress_.stop_time = now + finish_grace_;
    unsaved_ = true;
  } else if (verdict->cause) {
    // News travels unevenly, so an earlier end may have come to light since.
    verdict = Judge(job_->group, progress_.replicas);
  }
  if (progress_.stopping) return;
  const bool lingers = verdict->state == v1::ATTEMPT_STATE_SUCCEEDED && !stop_ordered_ &&
                       !failure_ && now < progress_.stop_time &&
                       HasStragglers(job_->group, progress_.replicas);
  if (lingers) return;
  progress_.stopping = true;
  unsaved_ = true;
}

std::optional<Verdict> Attempt::FirstVerdict(absl::Time now,
                                             absl::FunctionRef<absl::Time()> last_output) {
  std::optional<Verdict> judged = Judge(job_->group, progress_.replicas);
  if (judged && (judged->state == v1::ATTEMPT_STATE_SUCCEEDED || !failure_)) return judged;
  if (failure_) {
    return Verdict{v1::ATTEMPT_STATE_FAILED, failure_->reason,
                   Abridge(failure_->message, kLongestMessage)};
  }
  if (stop_ordered_) return Verdict{v1::ATTEMPT_STATE_STOPPED};
  if (ended()) {
    return Verdict{v1::ATTEMPT_STATE_FAILED, v1::REASON_LOST,
                   "the job is gone from its backend, and left no result"};
  }
  if (now < StallTime()) return std::nullopt;
  last_output_ = last_output();
  if (now < StallTime()) return std::nullopt;
  return Verdict{
      v1::ATTEMPT_STATE_FAILED, v1::REASON_STALLED,
      absl::StrCat("no replica wrote any output for ", absl::FormatDuration(StallTimeout()))};
}

absl::Time Attempt::NextDeadline() const {
  if (progress_.stopping) return absl::InfiniteFuture();
  return progress_.verdict ? progress_.stop_time : StallTime();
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
  return std::max(std::max(*start, last_output_) + StallTimeout(), logs_caught_up_);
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

v1::AttemptObservation Attempt::Observe() const {
  v1::AttemptObservation observation;
  observation.set_experiment_id(job_->plan.experiment_id());
  observation.set_attempt(job_->plan.attempt());
  observation.set_code_commit(code_commit_);
  *observation.mutable_replicas() = progress_.replicas;
  const std::optional<absl::Time> start = StartTime();
  if (start) *observation.mutable_start_time() = ToProto(*start);
  if (!ended()) {
    observation.set_state(start ? v1::ATTEMPT_STATE_RUNNING : v1::ATTEMPT_STATE_WAITING);
    if (!start) observation.set_message(WaitingMessage());
    return observation;
  }
  const Verdict& verdict = *progress_.verdict;
  observation.set_state(verdict.state);
  observation.set_reason(verdict.reason);
  observation.set_message(verdict.message);
  *observation.mutable_end_time() = ToProto(*end_time_);
  if (verdict.cause) {
    const v1::Replica& replica = progress_.replicas[*verdict.cause];
    v1::Cause& cause = *observation.mutable_cause();
    cause.set_role(replica.role());
    cause.set_index(replica.index());
    if (replica.has_exit_code()) cause.set_exit_code(replica.exit_code());
  }
  return observation;
}

}  // namespace slipway::submitter

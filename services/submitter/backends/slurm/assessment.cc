#include "services/submitter/backends/slurm/assessment.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "services/submitter/backends/slurm/diagnosis.h"
#include "services/submitter/supervisor/replica_report.h"

namespace slipway::submitter::slurm {
namespace {

bool WasSignalled(const TaskJournal& task) {
  return task.interruption == Interruption::kWarning ||
         task.interruption == Interruption::kTermination;
}

bool IsDone(const TaskJournal& task) { return task.supervised.done; }

// It had arrived, and then wrote nothing of an end, as on a node that has lost its power.
bool FellSilent(const TaskJournal& task) {
  return task.port != 0 && task.interruption == Interruption::kNone && !task.supervised.exit &&
         !IsDone(task) && task.supervised.error.empty();
}

// Why the replicas were signalled, or the job ended without them. Nothing while that is open.
std::optional<Failure> FindCause(const Evidence& evidence) {
  const std::string& id = evidence.claim.job_id;
  const SlurmJob* job = evidence.job ? &*evidence.job : nullptr;
  const bool runs_on = evidence.is_after_signal && job != nullptr && job->state == "RUNNING";
  if (!evidence.HasEnded() && !runs_on) return std::nullopt;
  const bool was_warned =
      std::ranges::count(evidence.tasks, Interruption::kWarning, &TaskJournal::interruption) > 0;
  if (auto known = ExplainEnd(id, job, evidence.output)) return known;
  if (was_warned) return TimeLimitFailure(id);
  if (evidence.IsSignalled()) {
    return Failure{v1::REASON_PREEMPTED,
                   absl::StrCat("a task of Slurm job ", id, " was told to end, as at a shutdown")};
  }
  const std::string said = LastLines(evidence.output);
  const std::string quoted = said.empty() ? "" : ": " + said;
  // A cancel or a limit leaves a state or a line. Only a node that dies leaves neither.
  if (!evidence.batch.finished || std::ranges::any_of(evidence.tasks, &TaskJournal::port)) {
    return Failure{v1::REASON_PREEMPTED,
                   absl::StrCat("the processes of Slurm job ", id, " were lost", quoted)};
  }
  return Failure{v1::REASON_REJECTED,
                 absl::StrCat("Slurm job ", id, " could not start its tasks", quoted)};
}

// What the job's own processes say is wrong with the attempt as a whole.
std::optional<Failure> FindOwnFailure(const Evidence& evidence) {
  if (!evidence.batch.pull_error.empty()) {
    return Failure{v1::REASON_IMAGE_UNAVAILABLE,
                   absl::StrCat("cannot pull ", evidence.batch.image, ": ",
                                LastLines(evidence.batch.pull_error))};
  }
  for (const TaskJournal& task : evidence.tasks) {
    if (!task.refusal.empty()) return Failure{v1::REASON_REJECTED, ToUtf8(task.refusal)};
  }
  return std::nullopt;
}

// As its journal has it, but with no end if a signal may have caused that.
v1::Replica DescribeTask(const TaskJournal& task, bool withholds_failure, absl::Time now) {
  Journal journal = task.supervised;
  if (task.interruption == Interruption::kMemory && journal.exit) {
    journal.exit->cause = ExitCause::kMemoryLimit;
  } else if (task.interruption == Interruption::kStopOrder && journal.exit &&
             journal.exit->cause == ExitCause::kOutsider) {
    journal.exit->cause = ExitCause::kStopOrder;
  } else if (WasSignalled(task) || (withholds_failure && journal.exit && journal.exit->code != 0)) {
    journal.exit.reset();
  }
  v1::Replica replica = DescribeJournal(journal);
  replica.set_node(ToUtf8(task.node));
  if (!journal.exit && !journal.error.empty() && !WasSignalled(task)) {
    const bool is_memory = task.interruption == Interruption::kMemory;
    FailReplica(is_memory ? v1::REASON_OOM_KILLED : v1::REASON_PREEMPTED,
                is_memory ? "" : ToUtf8(journal.error), replica);
    *replica.mutable_end_time() = ToProto(now);
  }
  return replica;
}

void EndSignalled(const TaskJournal& task, const Failure& cause, bool is_blamed,
                  v1::Replica& replica) {
  const std::optional<Exit>& exit = task.supervised.exit;
  if (!exit) return;
  Journal stopped = task.supervised;
  stopped.exit->cause = ExitCause::kStopOrder;
  replica.MergeFrom(DescribeJournal(stopped));
  replica.clear_message();
  // So it counts even if the core has already taken a peer's failure for the cause.
  if (is_blamed) FailReplica(v1::REASON_PREEMPTED, cause.message, replica);
}

// Names the replicas whose node is lost. False if none stands out.
bool BlameSilent(const Evidence& evidence, absl::Time now, std::vector<v1::Replica>& replicas) {
  const SlurmJob* job = evidence.job ? &*evidence.job : nullptr;
  if (!evidence.stop_ordered && !LostNode(job, evidence.output)) return false;
  // Slurm takes minutes to notice, and the peers of a lost replica fail long before.
  absl::Time loss = now;
  for (const TaskJournal& task : evidence.tasks) {
    if (task.supervised.exit) loss = std::min(loss, task.supervised.exit->time);
  }
  bool any = false;
  for (size_t rank = 0; rank < replicas.size(); ++rank) {
    const TaskJournal& task = evidence.tasks[rank];
    if (!FellSilent(task)) continue;
    FailReplica(v1::REASON_PREEMPTED, absl::StrCat("its node ", ToUtf8(task.node), " was lost"),
                replicas[rank]);
    *replicas[rank].mutable_end_time() = ToProto(std::max(loss, task.supervised.start_time));
    any = true;
  }
  return any;
}

}  // namespace

bool Evidence::IsSignalled() const { return std::ranges::any_of(tasks, WasSignalled); }

bool Evidence::HasEnded() const {
  if (is_forgotten) return true;
  // After a requeue, the run that had the claim is over.
  return job && (job->HasEnded() || (job->restarts > claim.restarts && job->state != "COMPLETING"));
}

Assessment Assess(const Evidence& evidence, absl::Time now) {
  Assessment assessment;
  Report& report = assessment.report;
  const bool all_done = std::ranges::all_of(evidence.tasks, IsDone);
  const bool is_cut_short = evidence.IsSignalled() || (evidence.HasEnded() && !all_done);
  const std::optional<Failure> cause = is_cut_short ? FindCause(evidence) : std::nullopt;
  const bool is_open = is_cut_short && !cause;
  const bool is_suspended = evidence.job && evidence.job->IsSuspended();

  for (const TaskJournal& task : evidence.tasks) {
    v1::Replica& replica = report.replicas.emplace_back(DescribeTask(task, is_open, now));
    if (is_suspended && replica.state() == v1::REPLICA_STATE_RUNNING) {
      replica.set_message("is suspended by Slurm");
    }
  }
  const bool is_blamed = evidence.HasEnded() && BlameSilent(evidence, now, report.replicas);
  for (size_t rank = 0; cause && rank < evidence.tasks.size(); ++rank) {
    if (!WasSignalled(evidence.tasks[rank])) continue;
    EndSignalled(evidence.tasks[rank], *cause, !is_blamed && cause->reason == v1::REASON_PREEMPTED,
                 report.replicas[rank]);
  }
  // A replica that explains the job's end is a better cause than the job.
  const auto explains_end = [](const v1::Replica& replica) {
    return replica.reason() == v1::REASON_OOM_KILLED;
  };
  report.failure = FindOwnFailure(evidence);
  if (!report.failure && !is_blamed && std::ranges::none_of(report.replicas, explains_end)) {
    report.failure = cause;
  }

  report.waiting = absl::StrCat(
      "Slurm job ", evidence.claim.job_id, " has its nodes, and is ",
      evidence.batch.image.empty() ? "starting the replicas" : "pulling " + evidence.batch.image);
  report.held_back = false;
  report.logs_interrupted = is_suspended || is_open;
  const bool is_over =
      evidence.batch.finished && (all_done || !evidence.batch.pull_error.empty()) && !is_open;
  report.gone = is_over || evidence.HasEnded();
  assessment.needs_listing = !report.gone && (is_open || evidence.batch.finished);
  return assessment;
}

}  // namespace slipway::submitter::slurm

#include "services/submitter/backends/slurm/tracked_attempt.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/slurm/diagnosis.h"

namespace slipway::submitter::slurm {
namespace {

// Some reasons show for a moment after the controller has started, or has been reconfigured.
constexpr int kHopelessPolls = 5;
// How long after the grace a job whose tasks have not ended is left to Slurm.
constexpr absl::Duration kStopPatience = absl::Seconds(15);

std::string Fingerprint(const Report& report) {
  std::string text = absl::StrCat(report.waiting.value_or(""), "|", report.memo.value_or(""), "|",
                                  report.failure ? report.failure->message : "", "|",
                                  report.logs_interrupted.value_or(false) ? 1 : 0);
  for (const v1::Replica& replica : report.replicas) {
    absl::StrAppend(&text, "|", replica.state(), " ", replica.pid(), " ", replica.node(), " ",
                    replica.message());
  }
  return text;
}

bool HasFailed(const TaskJournal& task) {
  return task.supervised.exit && task.supervised.exit->code != 0;
}

}  // namespace

TrackedAttempt::TrackedAttempt(const Site& site, QueueWatch& queue, const Manifest& manifest,
                               std::shared_ptr<const Job> job, bool may_exist, std::string job_id)
    : site_(site),
      queue_(queue),
      run_(site.RunPath(manifest.key)),
      name_(site.JobName(manifest.key)),
      replicas_(manifest.ranks.size()),
      job_(std::move(job)),
      stage_(!job_id.empty() ? Stage::kSubmitted
             : may_exist     ? Stage::kMaybeSubmitted
                             : Stage::kUnsubmitted),
      job_id_(std::move(job_id)),
      mark_(queue.Mark()) {
  if (stage_ != Stage::kUnsubmitted) queue_.ListSoon();
}

void TrackedAttempt::Stop(absl::Time now) {
  if (!stop_time_) stop_time_ = now;
}

void TrackedAttempt::NoteSubmitted(const absl::StatusOr<std::string>& job_id) {
  queue_.ListSoon();
  if (stage_ == Stage::kClaimed) return;
  mark_ = queue_.Mark();
  stage_ = job_id.ok() ? Stage::kSubmitted : Stage::kMaybeSubmitted;
  if (job_id.ok()) {
    job_id_ = *job_id;
    is_unseen_ = true;
  } else if (!absl::IsUnavailable(job_id.status())) {
    refusal_ = {v1::REASON_REJECTED,
                absl::StrCat("Slurm refused the job: ", job_id.status().message())};
  }
}

std::optional<Report> TrackedAttempt::Refresh(absl::Time now, const std::string& submit_error) {
  absl::StatusOr<Report> report = Examine(now, submit_error);
  if (absl::IsNotFound(report.status()) && absl::IsNotFound(run_.ReadManifest().status())) {
    return Report{.failure = Failure{v1::REASON_LOST, run_.path() + " was removed"}, .gone = true};
  }
  if (!report.ok()) {
    report = Report{.waiting = std::string(report.status().message()), .logs_interrupted = true};
  }
  if (!job_id_.empty()) report->memo = job_id_;
  const std::string fingerprint = Fingerprint(*report);
  if (std::exchange(last_fingerprint_, fingerprint) == fingerprint && !report->gone) {
    return std::nullopt;
  }
  return *std::move(report);
}

absl::StatusOr<Report> TrackedAttempt::Examine(absl::Time now, const std::string& submit_error) {
  ASSIGN_OR_RETURN(std::optional<Claim> claim, run_.ReadClaim());
  if (!claim && stop_time_) {
    ASSIGN_OR_RETURN(claim, run_.TryClaim({}));
  }
  if (!claim) return BeforeClaim(now, submit_error);
  if (!claim->job_id.empty()) return AfterClaim(*claim, now);
  // An id from an earlier process may since have been given to another job.
  if (is_unseen_) queue_.Cancel(job_id_);
  CancelOncePerListing(/*own_too=*/true);
  ended_cleanly_ = stage_ == Stage::kUnsubmitted;
  return Report{.gone = true};
}

const SlurmJob* TrackedAttempt::FindOwnJob() const {
  for (const auto* jobs : {&queue_.listing().jobs, &queue_.listing().accounted}) {
    const auto found = jobs->find(job_id_);
    if (found != jobs->end() && found->second.name == name_) return &found->second;
  }
  return nullptr;
}

Report TrackedAttempt::BeforeClaim(absl::Time now, const std::string& submit_error) {
  if (refusal_) return {.failure = refusal_};
  const bool is_listed = queue_.IsAfter(mark_) && stage_ >= Stage::kMaybeSubmitted;
  const SlurmJob* own = is_listed ? FindOwnJob() : nullptr;
  if (is_listed && (own == nullptr || own->HasEnded())) {
    const std::vector<const SlurmJob*> named = queue_.JobsNamed(name_);
    const auto live = std::ranges::find_if_not(named, &SlurmJob::HasEnded);
    // Whoever cancels one of two duplicates means the attempt.
    if (live != named.end() && own == nullptr) {
      own = *live;
      job_id_ = own->id;
      stage_ = Stage::kSubmitted;
    } else if (own == nullptr && (stage_ == Stage::kMaybeSubmitted || is_unseen_)) {
      // A controller that crashes may lose a job that it has only just accepted.
      stage_ = Stage::kUnsubmitted;
      is_unseen_ = false;
    } else {
      return {.failure = ExplainUnclaimedEnd()};
    }
  }
  if (own != nullptr) is_unseen_ = false;
  if (stage_ != Stage::kSubmitted) {
    const std::string& error = submit_error.empty() ? queue_.error() : submit_error;
    return {.waiting = error.empty() ? "" : "waiting for Slurm to take the job: " + error,
            .held_back = !error.empty()};
  }
  if (!queue_.error().empty()) {
    return {.waiting = absl::StrCat("submitted as Slurm job ", job_id_,
                                    ", and Slurm does not answer: ", queue_.error())};
  }
  if (own != nullptr && own->IsPending()) return WhilePending(*own, now);
  if (own != nullptr && own->state == "CONFIGURING") {
    return {.waiting = absl::StrCat("Slurm job ", job_id_, " waits for its nodes to boot")};
  }
  return {.waiting = "submitted as Slurm job " + job_id_, .held_back = false};
}

Report TrackedAttempt::WhilePending(const SlurmJob& job, absl::Time now) {
  const Wait wait = ExplainPending(job.reason);
  std::string message =
      absl::StrCat("Slurm job ", job.id, " ", wait.words, "; it needs ", DescribeNeed(*job_));
  if (!wait.failure) {
    hopeless_since_.reset();
  } else if (!hopeless_since_) {
    hopeless_since_ = {now, queue_.Mark()};
  } else if (now < hopeless_since_->first + kHopelessPolls * site_.options.poll_interval) {
    hopeless_since_->second = queue_.Mark();
  } else if (queue_.IsAfter(hopeless_since_->second)) {
    return {.failure = Failure{*wait.failure, std::move(message)}};
  }
  if (wait.failure) queue_.ListSoon();

  // Each change of the message is stored, so the estimate moves only when it is well off.
  if (!job.start_time || *job.start_time <= now || wait.failure) {
    estimate_.reset();
  } else if (!estimate_ || *estimate_ < now ||
             absl::AbsDuration(*job.start_time - *estimate_) >
                 std::max(absl::Minutes(2), (*job.start_time - now) / 5)) {
    estimate_ = *job.start_time + absl::Seconds(59);
  }
  if (estimate_) {
    absl::StrAppend(&message, "; Slurm expects it to start by ",
                    absl::FormatTime("%Y-%m-%d %H:%M UTC", *estimate_, absl::UTCTimeZone()));
  }
  return {.waiting = std::move(message), .held_back = wait.held_back};
}

Failure TrackedAttempt::ExplainUnclaimedEnd() const {
  const SlurmJob* own = FindOwnJob();
  const std::string output = run_.ReadOutput();
  if (std::optional<Failure> known = ExplainEnd(job_id_, own, output)) return *std::move(known);
  const std::string job = "Slurm job " + job_id_;
  if (own == nullptr) {
    return {v1::REASON_LOST, job + " left the queue before it began, and Slurm has forgotten why"};
  }
  if (const Wait wait = ExplainPending(own->reason); wait.failure == v1::REASON_REJECTED) {
    return {v1::REASON_REJECTED, absl::StrCat(job, " ", wait.words)};
  }
  return {v1::REASON_REJECTED,
          absl::StrCat(job, " ended as ", own->state, " before it began: ",
                       output.empty() ? absl::StrCat("its node may not reach ", site_.directory,
                                                     ", which must be on a shared file system")
                                      : LastLines(output))};
}

absl::StatusOr<Evidence> TrackedAttempt::Gather(const Claim& claim) {
  Evidence evidence{.claim = claim, .stop_ordered = stop_written_};
  // From the end to the beginning, so that what a file implies of the next one is there.
  ASSIGN_OR_RETURN(evidence.batch, run_.ReadBatch());
  for (int pass = 0;
       pass == 0 || (pass == 1 && !stop_time_ && std::ranges::any_of(evidence.tasks, HasFailed));
       ++pass) {
    // A failure may follow from a peer's signal, written since that peer was read.
    evidence.tasks.clear();
    for (size_t rank = 0; rank < replicas_; ++rank) {
      ASSIGN_OR_RETURN(evidence.tasks.emplace_back(), run_.ReadTask(static_cast<int>(rank)));
    }
  }
  if (const SlurmJob* own = FindOwnJob()) evidence.job = *own;
  evidence.is_forgotten = queue_.IsAfter(mark_) && !evidence.job;
  if (evidence.IsSignalled() && !signal_mark_) signal_mark_ = queue_.Mark();
  evidence.is_after_signal = signal_mark_ && queue_.IsAfter(*signal_mark_);
  if (signal_mark_ || evidence.HasEnded()) evidence.output = run_.ReadOutput();
  return evidence;
}

absl::StatusOr<Report> TrackedAttempt::AfterClaim(const Claim& claim, absl::Time now) {
  if (stage_ != Stage::kClaimed) {
    if (job_id_ != claim.job_id) mark_ = queue_.Mark();
    stage_ = Stage::kClaimed;
    job_id_ = claim.job_id;
  }
  ASSIGN_OR_RETURN(const Evidence evidence, Gather(claim));
  auto [report, needs_listing] = Assess(evidence, now);
  if (needs_listing && !std::exchange(asked_for_listing_, true)) queue_.ListSoon();
  // Slurm may have suspended the job meanwhile.
  if (!queue_.error().empty()) report.logs_interrupted = true;

  bool must_cancel = false;
  if (stop_time_ && !report.gone) {
    stop_written_ = stop_written_ || run_.OrderStop().ok();
    // While an image is pulled or the job is suspended, nothing reads the order.
    must_cancel = !stop_written_ || !evidence.batch.image.empty() ||
                  (evidence.job && evidence.job->IsSuspended()) ||
                  now > *stop_time_ + site_.settings.stop_grace + kStopPatience;
    if (must_cancel && !std::exchange(asked_for_listing_, true)) queue_.ListSoon();
  }
  CancelOncePerListing(must_cancel);
  ended_cleanly_ = report.gone && evidence.batch.finished && !evidence.IsSignalled() &&
                   queue_.JobsNamed(name_).size() <= 1;
  return std::move(report);
}

void TrackedAttempt::CancelOncePerListing(bool own_too) {
  if (cancel_mark_ && !queue_.IsAfter(*cancel_mark_)) return;
  for (const SlurmJob* job : queue_.JobsNamed(name_)) {
    if (job->HasEnded() || job->state == "COMPLETING" || (job->id == job_id_ && !own_too)) continue;
    queue_.Cancel(job->id);
    queue_.ListSoon();
    cancel_mark_ = queue_.Mark();
  }
}

}  // namespace slipway::submitter::slurm

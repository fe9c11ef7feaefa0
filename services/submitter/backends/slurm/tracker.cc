#include "services/submitter/backends/slurm/tracker.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/directory.h"
#include "common/base/log.h"
#include "services/submitter/backends/slurm/checks.h"
#include "services/submitter/backends/slurm/orders.h"
#include "services/submitter/logs/log_store.h"

namespace slipway::submitter::slurm {
namespace {

constexpr absl::Duration kFastestReading = absl::Milliseconds(50);
constexpr absl::Duration kSlowestReading = absl::Seconds(2);
constexpr absl::Duration kSlowestReadingUnclaimed = absl::Seconds(10);

absl::Duration Uptime() { return Clock::System().Monotonic(); }

void NameReplicas(const Job& job, std::vector<v1::Replica>& replicas) {
  if (replicas.empty()) return;
  auto replica = replicas.begin();
  for (const Role& role : job.group.roles) {
    for (int index = 0; index < role.replicas; ++index, ++replica) {
      replica->set_role(role.name);
      replica->set_index(index);
    }
  }
}

}  // namespace

Tracker::Tracker(EventLoop& loop, const BackendContext& context, const Site& site, Client& client)
    : loop_(loop),
      context_(context),
      site_(site),
      client_(client),
      submit_backoff_({.first = site.options.poll_interval,
                       .longest = 15 * site.options.poll_interval,
                       .jitter = 0.2}),
      queue_(loop, client, site, context.metrics,
             {.expected = [this] { return ExpectedJobs(); },
              .on_listed = [this] { return HandleListing(); }}) {}

void Tracker::Launch(std::shared_ptr<const Job> job, const History& history) {
  const AttemptKey key = job->key();
  known_.insert(key);
  const auto end = [&](std::optional<Failure> failure) {
    context_.sink.Send(key, {.failure = std::move(failure), .gone = true});
    stray_mark_ = queue_.Mark();
  };
  const RunDirectory run(site_.RunPath(key));
  // Also for an attempt that is new to the core, whose ledger may have been lost.
  absl::StatusOr<Manifest> manifest = run.ReadManifest();
  const bool may_exist = !absl::IsNotFound(manifest.status());
  if (may_exist) {
    // An error may pass, and what is read of the files later will tell of it.
    manifest = Manifest{.key = key, .ranks = std::vector<int>(job->group.CountReplicas())};
  } else if (!history.memo.empty() || !history.replicas.empty()) {
    return end(Failure{v1::REASON_LOST, run.path() + " was removed"});
  } else if (context_.logs.HasStartMark(key)) {
    return end(
        Failure{v1::REASON_LOST, "it has run before, and the submitter's ledger was lost since"});
  } else if (history.adopt_only) {
    return end(std::nullopt);
  } else if (const Findings findings = CheckJob(*job, site_); !findings.violations.empty()) {
    return end(Failure{v1::REASON_REJECTED, Describe(findings.violations[0])});
  } else if (manifest = WriteOrders(*job, site_, context_.logs); !manifest.ok()) {
    // The machine is to blame, not the job.
    return end(Failure{v1::REASON_PREEMPTED, std::string(manifest.status().message())});
  }
  TrackedAttempt attempt(site_, queue_, *manifest, std::move(job), may_exist, history.memo);
  if (history.adopt_only) attempt.Stop(loop_.Now());
  Track(key, std::move(attempt));
}

void Tracker::Track(const AttemptKey& key, TrackedAttempt attempt) {
  entries_.erase(key);
  entries_.emplace(key, Entry{std::move(attempt), Uptime()});
  Refresh(key);
}

void Tracker::LookForStraysSoon() {
  stray_mark_ = queue_.Mark();
  queue_.ListSoon();
}

// An earlier process may have ended before it had cancelled all that it no longer needed.
void Tracker::FinishResuming() { LookForStraysSoon(); }

void Tracker::Stop(const AttemptKey& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  found->second.attempt.Stop(loop_.Now());
  found->second.last_news = Uptime();
  Refresh(key);
}

void Tracker::Refresh(const AttemptKey& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  const std::shared_ptr<const Job> job = entry.attempt.job();
  std::optional<Report> report = entry.attempt.Refresh(loop_.Now(), submit_error_);
  if (report && report->gone) {
    if (!entry.attempt.ended_cleanly()) stray_mark_ = queue_.Mark();
    entries_.erase(found);
    if (job == nullptr) Forget(key);
  } else {
    if (report) entry.last_news = Uptime();
    const absl::Duration pause =
        std::clamp((Uptime() - entry.last_news) / 10, kFastestReading,
                   entry.attempt.is_claimed() ? kSlowestReading : kSlowestReadingUnclaimed);
    entry.next_reading = Uptime() + pause;
    ReadSoon(pause);
    if (entry.attempt.WantsSubmission() && !std::exchange(entry.awaits_submission, true)) {
      submit_queue_.push_back(key);
      SubmitNext();
    }
  }
  if (!report || job == nullptr) return;
  NameReplicas(*job, report->replicas);
  context_.sink.Send(key, *std::move(report));
}

void Tracker::ReadSoon(absl::Duration delay) {
  if (Uptime() + delay >= reading_time_) return;
  reading_time_ = Uptime() + delay;
  reading_timer_ = loop_.After(delay, [this] { ReadDue(); });
}

// inotify does not see what other machines write, so the files are polled.
void Tracker::ReadDue() {
  const absl::Duration start = Uptime();
  std::vector<AttemptKey> due;
  for (const auto& [key, entry] : entries_) {
    if (entry.next_reading <= start) due.push_back(key);
  }
  for (const AttemptKey& key : due) Refresh(key);
  absl::Duration next = reading_time_ = absl::InfiniteDuration();
  for (const auto& [key, entry] : entries_) next = std::min(next, entry.next_reading);
  // However many attempts there are, the file server is left alone most of the time.
  const absl::Duration rest = std::max(4 * (Uptime() - start), kFastestReading / 2);
  if (!entries_.empty()) ReadSoon(std::max(next - Uptime(), rest));
}

void Tracker::SubmitNext() {
  while (!is_submitting_ && !submit_queue_.empty()) {
    const AttemptKey key = submit_queue_.front();
    submit_queue_.pop_front();
    const auto found = entries_.find(key);
    if (found == entries_.end()) continue;
    found->second.awaits_submission = false;
    TrackedAttempt& attempt = found->second.attempt;
    if (!attempt.WantsSubmission()) continue;
    attempt.NoteSubmitting();
    is_submitting_ = true;
    submitter_.Post([this, job = attempt.job()] {
      loop_.Post([this, key = job->key(), job_id = client_.Submit(*job, site_)] {
        HandleSubmission(key, job_id);
      });
    });
  }
}

void Tracker::HandleSubmission(const AttemptKey& key, const absl::StatusOr<std::string>& job_id) {
  const auto go_on = [this] {
    is_submitting_ = false;
    SubmitNext();
  };
  const bool must_pause = absl::IsUnavailable(job_id.status());
  if (must_pause && submit_error_.empty()) {
    log::Warning("Slurm takes no jobs at present", {{"error", job_id.status()}});
  }
  submit_error_ = must_pause ? std::string(job_id.status().message()) : "";
  if (const auto found = entries_.find(key); found != entries_.end()) {
    found->second.attempt.NoteSubmitted(job_id);
    Refresh(key);
  } else {
    LookForStraysSoon();
  }
  if (must_pause) {
    submit_timer_ = loop_.After(submit_backoff_.Next(), go_on);
  } else {
    submit_backoff_.Reset();
    go_on();
  }
}

std::set<std::string> Tracker::ExpectedJobs() const {
  std::set<std::string> ids;
  for (const auto& [key, entry] : entries_) ids.insert(entry.attempt.job_id());
  ids.erase("");
  return ids;
}

bool Tracker::HandleListing() {
  std::vector<AttemptKey> keys;
  keys.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) keys.push_back(key);
  for (const AttemptKey& key : keys) Refresh(key);
  if (queue_.error().empty() && CancelStrays()) {
    stray_mark_ = queue_.Mark();
  } else if (stray_mark_ && queue_.IsAfter(*stray_mark_)) {
    stray_mark_.reset();
  }
  return !entries_.empty() || stray_mark_;
}

// A job of this target whose directory is gone can never start a replica. Says whether any is left.
bool Tracker::CancelStrays() {
  // One that has done its work ends by itself, and is then not recorded as cancelled.
  const absl::Duration patience = 5 * site_.options.poll_interval;
  const std::string suffix = site_.JobNameSuffix();
  std::map<std::string, absl::Time> strays;
  for (const auto& [id, job] : queue_.listing().jobs) {
    if (job.HasEnded()) continue;
    const std::string path =
        absl::StrCat(site_.RunsPath(), "/", absl::StripSuffix(job.name, suffix));
    if (access(path.c_str(), F_OK) == 0 || errno != ENOENT) continue;
    const absl::Time since = strays[id] = strays_.try_emplace(id, loop_.Now()).first->second;
    if (job.state != "COMPLETING" && (job.IsPending() || loop_.Now() > since + patience)) {
      queue_.Cancel(id);
    }
  }
  strays_ = std::move(strays);
  return !strays_.empty();
}

void Tracker::Forget(const AttemptKey& key) {
  known_.erase(key);
  remover_.Post([this, path = site_.RunPath(key)] {
    if (const absl::Status removed = RemoveRun(path); !removed.ok()) {
      log::Warning("cannot remove the files of an attempt", {{"error", removed}});
    }
    loop_.Post([this] {
      if (stray_mark_) LookForStraysSoon();
    });
  });
}

void Tracker::CollectOrphans(const std::string& installation_id,
                             const std::set<std::string>& experiment_ids) {
  for (const std::string& name : ListDirectory(site_.RunsPath())) {
    const absl::StatusOr<Manifest> manifest =
        RunDirectory(absl::StrCat(site_.RunsPath(), "/", name)).ReadManifest();
    if (!manifest.ok() || manifest->installation_id != installation_id) continue;
    const AttemptKey& key = manifest->key;
    if (experiment_ids.contains(key.experiment_id) || !known_.insert(key).second) continue;
    log::Info("collecting an orphan",
              {{"experiment", key.experiment_id}, {"attempt", key.attempt}});
    TrackedAttempt attempt(site_, queue_, *manifest, nullptr, /*may_exist=*/true, "");
    attempt.Stop(loop_.Now());
    Track(key, std::move(attempt));
  }
}

}  // namespace slipway::submitter::slurm

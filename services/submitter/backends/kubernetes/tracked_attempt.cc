#include "services/submitter/backends/kubernetes/tracked_attempt.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/stable_hash.h"
#include "common/spec/names.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// A wait is worth telling once it has lasted so long.
constexpr absl::Duration kNotableWait = absl::Milliseconds(700);
// What a node gets, beyond the grace, to stop or remove its pods.
constexpr absl::Duration kNodePatience = absl::Seconds(30);
// Reconciling walks every replica, and its report has every replica stored. A wide job's news
// therefore gathers for longer, so that its cost grows no faster than its size.
constexpr absl::Duration kPausePerReplica = absl::Milliseconds(2);
// What the garbage collector gets to delete the next pod of deleted objects.
constexpr absl::Duration kCollectorPatience = absl::Seconds(2);

// Up to half as much again, so that of two groups in each other's way one gives up first, and the
// other gets what it held.
absl::Duration Staggered(absl::Duration timeout, const AttemptKey& key) {
  constexpr size_t kSteps = 1000;
  const size_t step = StableHash(AttemptName(key)) % kSteps;
  return timeout + timeout * step / (2 * kSteps);
}

}  // namespace

TrackedAttempt::TrackedAttempt(const Cluster& cluster, std::shared_ptr<const Job> job,
                               const History& history, const Memo& memo,
                               std::optional<Failure> refusal)
    : cluster_(cluster),
      job_(std::move(job)),
      undecided_(!history.adopt_only),
      replicas_(*job_, history.replicas, memo),
      objects_(cluster, *job_, memo, history.resumed, [this] { Schedule(); }),
      pods_(cluster, *job_, replicas_, [this] { Schedule(); }),
      failure_(std::move(refusal)),
      sent_memo_(memo.ToString()) {
  if (objects_.any_created()) {
    pods_.Audit();
    objects_.Verify();
  }
  Schedule();
}

void TrackedAttempt::Observe(const Resource& kind, const Json& object, bool deleted) {
  if (&kind == &kPods) {
    pods_.Observe(object, deleted);
  } else if (&kind != &kEvents) {
    objects_.Observe(kind, object, deleted);
  } else if (!deleted) {
    ObserveEvent(object);
  }
  Schedule();
}

void TrackedAttempt::ObserveEvent(const Json& event) {
  const bool of_pod = Text(event, {"involvedObject", "kind"}) == kPods.kind;
  if (std::optional<Obstacle> obstacle = DiagnoseEvent(event)) {
    (of_pod ? start_obstacle_ : creation_obstacle_) = *std::move(obstacle);
  }
}

void TrackedAttempt::OnListed(const Resource& kind, absl::Time began) {
  if (&kind == &kPods && pods_.UnseenSince(began)) pods_.Audit();
  if (objects_.UnseenSince(kind, began)) objects_.Verify();
  Schedule();
}

void TrackedAttempt::SetWatchTrouble(const std::string& trouble) {
  if (std::exchange(watch_trouble_, trouble) != trouble) Schedule();
}

void TrackedAttempt::Stop() {
  undecided_ = false;
  stage_ = Stage::kDraining;
  Schedule();
}

void TrackedAttempt::Schedule() {
  if (reconcile_timer_ || stage_ == Stage::kGone) return;
  const absl::Duration pause =
      reconciled_at_ + kPausePerReplica * replicas_.size() - cluster_.client.loop().Now();
  reconcile_timer_ = cluster_.client.loop().After(std::max(pause, absl::ZeroDuration()), [this] {
    reconcile_timer_ = nullptr;
    reconciled_at_ = cluster_.client.loop().Now();
    Reconcile();
  });
}

void TrackedAttempt::Reconcile() {
  pods_.TakeNotes();
  if (objects_.TakeAdopted()) pods_.Audit();
  // The pods of a job that someone has removed go too, and their watch may tell of it first.
  if (replicas_.TakeLoss() && undecided_) objects_.Verify();
  if (undecided_ && !failure_) FindFailure();
  if (stage_ == Stage::kRunning && replicas_.size() > 1 && replicas_.AnyEndedEarly()) {
    pods_.ForEach(&Pod::Release);
  }
  WatchGang();

  if (stage_ == Stage::kRunning || stage_ == Stage::kDraining) {
    const bool creates = undecided_ && !failure_;
    objects_.Advance(creates ? AttemptObjects::Goal::kCreate : AttemptObjects::Goal::kHold);
  }
  if (stage_ == Stage::kDraining) Drain();
  if (stage_ == Stage::kRemoving) Remove();
  SendReport();
}

bool TrackedAttempt::Settled() const { return !pods_.auditing() && objects_.verified(); }

void TrackedAttempt::FindFailure() {
  failure_ = objects_.failure();
  if (failure_ || !Settled()) return;

  const WorkloadStatus status = objects_.status();
  if (replicas_.Contradicts(status) && pods_.audited_at() <= objects_.claimed_at()) {
    pods_.Audit();
    objects_.Verify();
    return;
  }
  failure_ = replicas_.Conclude(status, cluster_.client.loop().Now());
  pods_.ForEach([this](const Pod& pod) {
    if (!failure_ && pod.exists()) failure_ = pod.diagnosis().hopeless;
  });
  if (!failure_ && creation_obstacle_.hopeless && replicas_.CountWithPod() < replicas_.size()) {
    failure_ = {v1::REASON_REJECTED, creation_obstacle_.message};
  }
  // Without their Service, replicas cannot find each other, yet their pods show as running. If any
  // has written output, they have found each other, and the obstacle is past.
  if (!failure_ && creation_obstacle_.of_service && replicas_.size() > 1 &&
      cluster_.logs.LastOutputTime(job_->key()) == absl::InfinitePast()) {
    failure_ = {creation_obstacle_.hopeless ? v1::REASON_REJECTED : v1::REASON_REQUEUED,
                creation_obstacle_.message};
  }
}

void TrackedAttempt::WatchGang() {
  const int scheduled = replicas_.CountScheduled();
  if (!undecided_ || failure_ || scheduled == 0 || scheduled == replicas_.size() ||
      cluster_.gang_timeout == absl::ZeroDuration() || !watch_trouble_.empty()) {
    gang_timer_ = nullptr;
    return;
  }
  if (gang_timer_) return;
  gang_timer_ = cluster_.client.loop().After(Staggered(cluster_.gang_timeout, job_->key()), [this] {
    failure_ = {
        v1::REASON_REQUEUED,
        absl::StrCat("only ", replicas_.CountScheduled(), " of ", replicas_.size(),
                     " replicas were scheduled after ", absl::FormatDuration(cluster_.gang_timeout),
                     ", so the group gave its place back; ", WhyWaiting())};
    Schedule();
  });
}

void TrackedAttempt::Drain() {
  pods_.ForEach([](Pod& pod) {
    if (pod.running()) pod.Terminate();
  });
  if (!objects_.verified()) return;
  // A pod that has not been seen to start may have done so, and written a log.
  if (!std::exchange(audited_for_stop_, true) && objects_.any_created() &&
      !replicas_.AllStarted()) {
    pods_.Audit();
  }
  if (pods_.auditing()) return;

  if (!overdue_ && pods_.Any(&Pod::running)) {
    SetDeadline(cluster_.settings.backend.stop_grace + kNodePatience);
    return;
  }
  pods_.ForEach(&Pod::Abandon);
  if (pods_.Any(std::not_fn(&Pod::log_saved))) return;
  stage_ = Stage::kRemoving;
  deadline_timer_ = nullptr;
  overdue_ = false;
}

void TrackedAttempt::Remove() {
  objects_.Advance(AttemptObjects::Goal::kRemove);
  if (!objects_.removed()) return;
  if (sweeping_) pods_.ForEach(&Pod::Delete);
  if (pods_.Any(&Pod::exists) && !overdue_) {
    // Pods outlive a job that was deleted with --cascade=orphan.
    int undeleted = 0;
    pods_.ForEach(
        [&](const Pod& pod) { undeleted += pod.exists() && !pod.diagnosis().deleting ? 1 : 0; });
    if (std::exchange(undeleted_, undeleted) != undeleted || !sweep_timer_) {
      sweep_timer_ = cluster_.client.loop().After(
          kCollectorPatience + kPausePerReplica * replicas_.size(), [this] {
            sweeping_ = true;
            Schedule();
          });
    }
    SetDeadline(cluster_.settings.backend.stop_grace + kNodePatience);
    return;
  }
  pods_.ForEach(&Pod::Abandon);
  if (pods_.Any(std::not_fn(&Pod::log_saved))) return;
  if (pods_.Any(&Pod::exists)) {
    log::Warning("pods outlast their attempt; their node may be down",
                 {{"experiment", job_->plan.experiment_id()}, {"attempt", job_->plan.attempt()}});
  }
  stage_ = Stage::kGone;
}

void TrackedAttempt::SetDeadline(absl::Duration delay) {
  // While the API server is away a node has not been told, so its time does not run.
  if (!watch_trouble_.empty()) {
    deadline_timer_ = nullptr;
  } else if (!deadline_timer_) {
    deadline_timer_ = cluster_.client.loop().After(delay, [this] {
      overdue_ = true;
      Schedule();
    });
  }
}

std::string TrackedAttempt::WhyWaiting() const {
  if (!objects_.trouble().empty()) return objects_.trouble();
  if (!watch_trouble_.empty()) return watch_trouble_;
  const v1::Replica* replica = replicas_.FirstWaiting();
  if (replica == nullptr || stage_ != Stage::kRunning) return "";
  const std::string name = ReplicaName(replica->role(), replica->index());
  if (!replica->message().empty()) return absl::StrCat(name, ": ", replica->message());
  if (!objects_.any_created()) return "waiting for its turn at the Kubernetes API server";
  if (replicas_.CountWithPod() < replicas_.size()) {
    if (!creation_obstacle_.message.empty()) return creation_obstacle_.message;
    const std::string waiting = objects_.status().waiting;
    return waiting.empty() ? "waiting for Kubernetes to create the pods" : waiting;
  }
  if (replicas_.CountScheduled() < replicas_.size()) return "waiting for the scheduler";
  if (!start_obstacle_.message.empty()) return start_obstacle_.message;
  return "waiting for nodes to pull images and start containers";
}

void TrackedAttempt::SendReport() {
  Report report{.gone = stage_ == Stage::kGone};
  // While it is not known whether the job was removed, a lost pod and its peers' deaths must wait.
  if (Settled() || !undecided_ || failure_) report.replicas = replicas_.TakeChanges();
  if (!undecided_ || failure_) {
    std::erase_if(report.replicas, [](const v1::Replica& replica) {
      return replica.reason() == v1::REASON_PREEMPTED;
    });
  }
  if (failure_ && std::exchange(undecided_, false)) report.failure = failure_;

  Memo memo;
  objects_.AddTo(memo);
  replicas_.AddTo(memo);
  if (std::string text = memo.ToString(); text != sent_memo_) {
    report.memo = sent_memo_ = std::move(text);
  }
  const bool interrupted = !watch_trouble_.empty() || pods_.Any(&Pod::log_interrupted);
  if (std::exchange(sent_interrupted_, interrupted) != interrupted) {
    report.logs_interrupted = interrupted;
  }

  if (const std::string waiting = WhyWaiting(); waiting.empty() || waiting == sent_waiting_) {
    waiting_timer_ = nullptr;
    if (waiting != sent_waiting_) report.waiting = sent_waiting_ = waiting;
  } else if (!waiting_timer_) {
    waiting_timer_ = cluster_.client.loop().After(kNotableWait, [this] {
      waiting_timer_ = nullptr;
      sent_waiting_ = WhyWaiting();
      if (stage_ != Stage::kGone) cluster_.sink.Send(job_->key(), {.waiting = sent_waiting_});
    });
  }

  if (report.gone || report.failure || report.memo || report.waiting || report.logs_interrupted ||
      !report.replicas.empty()) {
    cluster_.sink.Send(job_->key(), std::move(report));
  }
}

}  // namespace slipway::submitter::kubernetes

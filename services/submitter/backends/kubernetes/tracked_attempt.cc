#include "services/submitter/backends/kubernetes/tracked_attempt.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// A wait is worth telling once it has lasted so long.
constexpr absl::Duration kNotableWait = absl::Milliseconds(700);
// What a node gets, beyond the grace, to stop or remove its pods.
constexpr absl::Duration kNodePatience = absl::Seconds(30);
// That grows with a group, whose pods are told one by one and under a rate limit.
constexpr absl::Duration kPatiencePerReplica = absl::Milliseconds(100);
// Twice the time after which a cluster evicts the pods of a node that is not ready.
constexpr absl::Duration kLostNodePatience = absl::Minutes(10);
// Reconciling walks every replica, and its report has every replica stored. A wide job's news
// therefore gathers for longer, so that its cost grows no faster than its size.
constexpr absl::Duration kPausePerReplica = absl::Milliseconds(2);
// What a kubelet gets to give a pod its last phase. It takes about a second.
constexpr absl::Duration kWindDownPatience = absl::Seconds(2);
// What the garbage collector gets to delete the next pod of deleted objects.
constexpr absl::Duration kCollectorPatience = absl::Seconds(2);
// How long a webhook must keep an attempt from its pods to have rejected it.
constexpr absl::Duration kDenialPatience = absl::Minutes(1);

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
      gang_timer_(cluster, *job_, memo.partial_since, [this] { Schedule(); }),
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
  std::optional<Obstacle> obstacle = DiagnoseEvent(event);
  if (!obstacle) return;
  (of_pod ? start_obstacle_ : creation_obstacle_) = *std::move(obstacle);
  if (!creation_obstacle_.must_last || denial_timer_) return;
  denial_timer_ = cluster_.client.loop().After(kDenialPatience, [this] {
    denial_timer_ = nullptr;
    const bool lacks_pods =
        replicas_.CountWithPod() < replicas_.size() && !objects_.status().suspended;
    if (std::exchange(creation_obstacle_.must_last, false) && !lacks_pods) creation_obstacle_ = {};
    Schedule();
  });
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
  stopped_at_ = cluster_.client.loop().Now();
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
  if (replicas_.TakeLoss() && stage_ < Stage::kRemoving && !failure_) objects_.Verify();
  if (undecided_ && !failure_) FindFailure();
  if (undecided_) WatchLostNodes();
  if (stage_ == Stage::kRunning && replicas_.size() > 1) TellLaunchers();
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
    const std::optional<Failure>& hopeless = pod.diagnosis().hopeless;
    if (failure_ || !pod.exists() || !hopeless) return;
    // What has run must not queue again as if it had not.
    if (hopeless->reason != v1::REASON_REQUEUED || !replicas_.AnyRan()) failure_ = hopeless;
  });
  if (creation_obstacle_.must_last) return;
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

void TrackedAttempt::TellLaunchers() {
  if (replicas_.MayMissAPeer()) pods_.ForEach(&Pod::Release);
  if (replicas_.size() > kMaxNarrowGroup && replicas_.AllStarted()) pods_.ForEach(&Pod::Announce);
}

void TrackedAttempt::WatchGang() {
  if (!undecided_ || failure_ || cluster_.gang_timeout == absl::ZeroDuration() ||
      !watch_trouble_.empty() || !Settled()) {
    return gang_timer_.Pause();
  }
  const int scheduled = replicas_.CountScheduled();
  if (scheduled == 0 || scheduled == replicas_.size()) return gang_timer_.Reset();
  if (const absl::Duration time = gang_timer_.expired_after(); time != absl::ZeroDuration()) {
    failure_ = {v1::REASON_REQUEUED,
                absl::StrCat("only ", scheduled, " of ", replicas_.size(),
                             " replicas were scheduled after ", absl::FormatDuration(time),
                             ", so the group gave its place back; ", WhyWaiting())};
    return;
  }
  std::string waiting_pod;
  pods_.ForEach([&waiting_pod](const Pod& pod) {
    if (pod.exists() && !pod.diagnosis().scheduled) waiting_pod = pod.diagnosis().replica.pod();
  });
  gang_timer_.Run(waiting_pod, objects_.status().suspended);
}

void TrackedAttempt::LoseNode(const Pod& pod, absl::Time time) {
  if (!pod.replica()) return;
  replicas_.Lose(*pod.replica(),
                 absl::StrCat("its node ", pod.diagnosis().replica.node(), " does not answer"),
                 time);
}

// A cluster never evicts a pod that tolerates every taint.
void TrackedAttempt::WatchLostNodes() {
  EventLoop& loop = cluster_.client.loop();
  lost_node_timer_ = nullptr;
  if (!watch_trouble_.empty()) return;
  pods_.ForEach([&](const Pod& pod) {
    if (!pod.unreachable()) return;
    const absl::Time since = pod.diagnosis().node_lost.value_or(loop.Now());
    if (loop.Now() >= since + kLostNodePatience) return LoseNode(pod, since);
    lost_node_timer_ = loop.After(since + kLostNodePatience - loop.Now(), [this] { Schedule(); });
  });
}

// The peers of a pod on a dead node fail before the cluster gives the node up.
void TrackedAttempt::LoseSilentPods() {
  pods_.ForEach([this](const Pod& pod) {
    if (pod.unreachable() || (overdue_ && pod.running())) {
      LoseNode(pod, std::min(stopped_at_, pod.diagnosis().node_lost.value_or(stopped_at_)));
    }
  });
  replicas_.Conclude({}, stopped_at_);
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

  LoseSilentPods();
  if (!overdue_ && pods_.Any([](const Pod& pod) { return pod.running() && !pod.unreachable(); })) {
    SetDeadline();
    return;
  }
  pods_.ForEach(&Pod::Abandon);
  if (AwaitLastPhases() || pods_.Any(std::not_fn(&Pod::log_saved))) return;
  stage_ = Stage::kRemoving;
  replicas_.ExpectDeletions();
  deadline_timer_ = nullptr;
  overdue_ = false;
}

// A pod in its last phase goes at once when it is deleted. One that is deleted a moment earlier
// stays until its kubelet has confirmed that too, a second later.
bool TrackedAttempt::AwaitLastPhases() {
  const auto is_worth_it = [](const Pod& pod) {
    return pod.exists() && pod.diagnosis().winding_down && !pod.diagnosis().deleting;
  };
  if (wind_down_overdue_ || !pods_.Any(is_worth_it)) return false;
  if (!wind_down_timer_) {
    wind_down_timer_ = cluster_.client.loop().After(kWindDownPatience, [this] {
      wind_down_overdue_ = true;
      Schedule();
    });
  }
  return true;
}

void TrackedAttempt::Remove() {
  objects_.Advance(AttemptObjects::Goal::kRemove);
  if (!objects_.removed()) return;
  if (sweeping_) pods_.ForEach(&Pod::Delete);
  if (!overdue_ && pods_.Any([](const Pod& pod) { return pod.exists() && !pod.unreachable(); })) {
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
    SetDeadline();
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

void TrackedAttempt::SetDeadline() {
  const absl::Duration delay =
      cluster_.settings.backend.stop_grace + kNodePatience + kPatiencePerReplica * replicas_.size();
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
  if (Settled() || stage_ >= Stage::kRemoving || failure_) {
    report.replicas = replicas_.TakeChanges();
  }
  if (failure_ || objects_.failure()) {
    std::erase_if(report.replicas, [](const v1::Replica& replica) {
      return replica.reason() == v1::REASON_PREEMPTED;
    });
  }
  if (failure_ && std::exchange(undecided_, false)) report.failure = failure_;

  Memo memo;
  objects_.AddTo(memo);
  replicas_.AddTo(memo);
  memo.partial_since = gang_timer_.since();
  if (std::string text = memo.ToString(); text != sent_memo_) {
    report.memo = sent_memo_ = std::move(text);
  }
  const bool interrupted =
      !watch_trouble_.empty() || pods_.Any(&Pod::log_interrupted) || pods_.Any(&Pod::unreachable);
  if (std::exchange(sent_interrupted_, interrupted) != interrupted) {
    report.logs_interrupted = interrupted;
  }

  if (const std::string waiting = WhyWaiting(); waiting.empty() || waiting == sent_waiting_) {
    waiting_timer_ = nullptr;
    if (waiting != sent_waiting_) {
      report.waiting = sent_waiting_ = waiting;
      report.held_back = false;
    }
  } else if (!waiting_timer_) {
    waiting_timer_ = cluster_.client.loop().After(kNotableWait, [this] {
      waiting_timer_ = nullptr;
      sent_waiting_ = WhyWaiting();
      if (stage_ == Stage::kGone) return;
      cluster_.sink.Send(job_->key(),
                         {.waiting = sent_waiting_,
                          .held_back = absl::StrContains(sent_waiting_, "exceeded quota")});
    });
  }

  if (report.gone || report.failure || report.memo || report.waiting || report.logs_interrupted ||
      !report.replicas.empty()) {
    cluster_.sink.Send(job_->key(), std::move(report));
  }
}

}  // namespace slipway::submitter::kubernetes

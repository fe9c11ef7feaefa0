#include "services/submitter/backends/kubernetes/gang_timer.h"

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/base/stable_hash.h"
#include "services/submitter/backends/kubernetes/client/listing.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// Kueue's own patience with a workload whose pods are not ready.
constexpr absl::Duration kQueuedPatience = absl::Minutes(30);
// The cluster autoscaler's own patience with a node, and all that scale-ups may add.
constexpr absl::Duration kScaleUpTime = absl::Minutes(15);
constexpr absl::Duration kAllScaleUpsTime = absl::Minutes(45);

// Up to half as much again, so that of two groups in each other's way one gives up first, and the
// other gets what it held.
absl::Duration Staggered(absl::Duration timeout, const AttemptKey& key) {
  constexpr size_t kSteps = 1000;
  const size_t step = StableHash(AttemptName(key)) % kSteps;
  return timeout + timeout * step / (2 * kSteps);
}

// What the cluster autoscaler or Karpenter last said of a pod.
struct ScaleUp {
  void Read(const Json& event) {
    const std::string& reason = Text(event, {"reason"});
    const absl::Time time =
        std::max({TimeAt(event, {"lastTimestamp"}), TimeAt(event, {"eventTime"}),
                  TimeAt(event, {"series", "lastObservedTime"})});
    if (reason == "TriggeredScaleUp" || reason == "Nominated") begun = std::max(begun, time);
    if (reason == "NotTriggerScaleUp" || reason == "FailedScaleUp")
      given_up = std::max(given_up, time);
  }

  bool IsUnderWay(absl::Time now) const { return begun > given_up && now < begun + kScaleUpTime; }

  absl::Time begun = absl::InfinitePast();
  absl::Time given_up = absl::InfinitePast();
};

}  // namespace

GangTimer::GangTimer(const Cluster& cluster, const Job& job, absl::Time since,
                     std::function<void()> on_change)
    : cluster_(cluster), job_(job), on_change_(std::move(on_change)), since_(since) {}

absl::Duration GangTimer::Patience() const {
  return queued_ ? std::max(kQueuedPatience, cluster_.gang_timeout) : cluster_.gang_timeout;
}

void GangTimer::Run(const std::string& waiting_pod, bool queued) {
  EventLoop& loop = cluster_.client.loop();
  waiting_pod_ = waiting_pod;
  // What Kueue has just admitted gets the whole time.
  if (std::exchange(queued_, queued) != queued) queued ? Pause() : Reset();
  since_ = std::min(since_, loop.Now());
  if (step_) return;
  const absl::Duration left = since_ + Staggered(Patience(), job_.key()) - loop.Now();
  step_ = loop.After(std::max(left, absl::ZeroDuration()), [this] { OnTime(); });
}

void GangTimer::Reset() {
  since_ = absl::InfiniteFuture();
  expired_after_ = absl::ZeroDuration();
  step_ = nullptr;
}

void GangTimer::OnTime() {
  EventLoop& loop = cluster_.client.loop();
  if (waiting_pod_.empty() || loop.Now() > since_ + Patience() + kAllScaleUpsTime) return Expire();
  const auto scale_up = std::make_shared<ScaleUp>();
  step_ = List(
      cluster_.client,
      {kEvents.Path(job_.plan.spec().meta().namespace_()),
       {{"fieldSelector", "involvedObject.name=" + waiting_pod_}}},
      [scale_up](const Json& event) { scale_up->Read(event); },
      [this, &loop, scale_up](const ApiResponse& response, const std::string& /*version*/) {
        if (!response.transient() && !scale_up->IsUnderWay(loop.Now())) return Expire();
        step_ = loop.After(std::min(Patience(), absl::Minutes(1)), [this] { OnTime(); });
      });
}

void GangTimer::Expire() {
  expired_after_ = Patience();
  on_change_();
}

}  // namespace slipway::submitter::kubernetes

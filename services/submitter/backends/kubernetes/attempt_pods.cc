#include "services/submitter/backends/kubernetes/attempt_pods.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "services/submitter/backends/kubernetes/client/listing.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// How many pods a Job has had for this one's index before.
constexpr char kFailureCountAnnotation[] = "batch.kubernetes.io/job-index-failure-count";

}  // namespace

AttemptPods::AttemptPods(const Cluster& cluster, const Job& job, Replicas& replicas,
                         std::function<void()> on_change)
    : cluster_(cluster), job_(job), replicas_(replicas), on_change_(std::move(on_change)) {}

std::optional<ReplicaId> AttemptPods::Identify(const Json& object) const {
  int index = 0;
  if (!absl::SimpleAtoi(cluster_.workloads.IndexOf(object), &index)) return std::nullopt;
  for (const Role& role : job_.group.roles) {
    if (RoleInName(role.name) == Text(object, {"metadata", "labels", kRoleLabel}) && index >= 0 &&
        index < role.replicas) {
      return ReplicaId{role.name, index};
    }
  }
  return std::nullopt;
}

void AttemptPods::Observe(const Json& object, bool deleted) {
  const Json& metadata = Field(object, {"metadata"});
  const ObjectRef ref{&kPods, Text(metadata, {"namespace"}), Text(metadata, {"name"}),
                      Text(metadata, {"uid"})};
  std::optional<ReplicaId> replica = Identify(object);
  const std::string& failures = Text(metadata, {"annotations", kFailureCountAnnotation});
  if (replica && !failures.empty() && failures != "0") {
    replicas_.MarkMissing(*replica);
    replica.reset();
  }
  if (replica && !replicas_.Assign(*replica, ref.uid)) replica.reset();
  Pod& pod =
      pods_.try_emplace(ref.uid, cluster_, job_.key(), replica, ref, on_change_).first->second;
  pod.Update(object);
  if (replica) replicas_.Update(*replica, pod.Describe(), pod.diagnosis().removal);
  if (deleted) {
    pod.Vanish();
    if (replica) replicas_.MarkMissing(*replica);
  }
}

void AttemptPods::TakeNotes() {
  ForEach([this](const Pod& pod) {
    if (pod.has_note() && pod.exists())
      replicas_.Update(*pod.replica(), pod.Describe(), pod.diagnosis().removal);
  });
}

bool AttemptPods::UnseenSince(absl::Time time) const {
  return Any([time](const Pod& pod) { return pod.exists() && pod.seen() < time; });
}

void AttemptPods::Audit() {
  const std::string selector =
      absl::StrCat(kInstallationLabel, "=", job_.plan.installation_id(), ",", kExperimentLabel, "=",
                   job_.plan.experiment_id(), ",", kAttemptLabel, "=", job_.plan.attempt());
  step_ = List(
      cluster_.client,
      {kPods.Path(job_.plan.spec().meta().namespace_()), {{"labelSelector", selector}}},
      [this](const Json& object) { Observe(object, /*deleted=*/false); },
      [this, began = cluster_.client.loop().Now()](const ApiResponse& /*response*/,
                                                   const std::string& version) {
        OnListed(began, !version.empty());
      });
}

void AttemptPods::OnListed(absl::Time began, bool whole) {
  if (!whole) {
    step_ = cluster_.client.loop().After(backoff_.Next(), [this] { Audit(); });
    return;
  }
  step_ = nullptr;
  backoff_.Reset();
  audited_at_ = began;
  ForEach([began](Pod& pod) {
    if (pod.seen() < began) pod.Vanish();
  });
  replicas_.MarkMissing([this](const std::string& uid) {
    const auto found = pods_.find(uid);
    return found != pods_.end() && found->second.exists();
  });
  on_change_();
}

void AttemptPods::ForEach(absl::FunctionRef<void(Pod&)> action) {
  for (auto& [uid, pod] : pods_) action(pod);
}

bool AttemptPods::Any(absl::FunctionRef<bool(const Pod&)> test) const {
  return std::ranges::any_of(pods_, [test](const auto& entry) { return test(entry.second); });
}

}  // namespace slipway::submitter::kubernetes

#include "services/submitter/backends/kubernetes/placeholders.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/stable_hash.h"
#include "services/submitter/backends/kubernetes/client/listing.h"
#include "services/submitter/backends/kubernetes/render/placeholder.h"

namespace slipway::submitter::kubernetes {
namespace {

// A shorter wait in the queue makes no pods.
constexpr absl::Duration kDemandSettling = absl::Seconds(2);
// For pods that someone has deleted, and after a failure.
constexpr absl::Duration kPlaceholderReview = absl::Minutes(1);

}  // namespace

Collection Placeholders::Own() const {
  return {
      kPods.Path(space_),
      {{"labelSelector", absl::StrCat(kPlaceholderLabel, "=", cluster_.settings.submitter_id)}}};
}

void Placeholders::Want(internal::v1::ShowDemandRequest demand) {
  demand_ = std::move(demand);
  if (!std::exchange(is_stale_, true) && !is_syncing_) SyncAfter(kDemandSettling);
}

void Placeholders::SyncAfter(absl::Duration delay) {
  is_syncing_ = false;
  step_ = cluster_.client.loop().After(delay, [this] { Sync(); });
}

// Names come from the manifests, so the pods stay as they are while a queue of like jobs moves.
void Placeholders::Sync() {
  is_syncing_ = true;
  is_stale_ = false;
  wanted_.clear();
  std::map<uint64_t, int> counts;
  for (const internal::v1::WantedReplicas& replicas : demand_.wanted()) {
    const auto pod = std::make_shared<const Json>(PlaceholderPod(replicas, cluster_.settings));
    const uint64_t kind = StableHash(Serialize(*pod));
    for (int left = replicas.count(); left > 0; --left) {
      wanted_[absl::StrCat("slipway-placeholder-", absl::Hex(kind), "-", counts[kind]++)] = pod;
    }
  }
  if (wanted_.empty()) return ListExisting();
  // They would count against a quota, and keep real pods out.
  const auto has_quota = std::make_shared<bool>(false);
  step_ = List(
      cluster_.client, {kResourceQuotas.Path(space_)},
      [has_quota](const Json&) { *has_quota = true; },
      [this, has_quota](const ApiResponse& /*response*/, const std::string& /*version*/) {
        if (*has_quota) {
          wanted_.clear();
          Warn("the namespace has a ResourceQuota; name another with --placeholder-namespace");
        }
        ListExisting();
      });
}

void Placeholders::ListExisting() {
  existing_.clear();
  step_ = List(
      cluster_.client, Own(),
      [this](const Json& pod) {
        existing_[Text(pod, {"metadata", "name"})] = {
            Text(pod, {"metadata", "uid"}), !Condition(pod, "PodScheduled", "False").is_null()};
      },
      [this](const ApiResponse& response, const std::string& version) {
        version.empty() ? GiveUp(response.message) : Step();
      });
}

void Placeholders::Step() {
  for (auto& [key, pod] : existing_) {
    const ObjectRef ref = {&kPods, space_, key, pod.uid};
    if (!wanted_.contains(key)) {
      return Send(DeleteRequest(ref),
                  [this, ref](const ApiResponse&) { existing_.erase(ref.name); });
    }
    if (pod.is_marked) continue;
    ApiRequest mark = MergePatchRequest(ref, UnschedulableStatus());
    mark.path += "/status";
    return Send(std::move(mark),
                [this, ref](const ApiResponse&) { existing_.at(ref.name).is_marked = true; });
  }
  for (const auto& [key, manifest] : wanted_) {
    if (existing_.contains(key)) continue;
    Json pod = *manifest;
    pod["metadata"]["name"] = key;
    return Send(CreateRequest({&kPods, space_}, pod), [this, name = key](const ApiResponse& made) {
      existing_[name] = {Text(ParseJson(made.body), {"metadata", "uid"})};
    });
  }
  is_syncing_ = false;
  step_ = nullptr;
  if (is_stale_ || demand_.wanted_size() > 0) {
    SyncAfter(is_stale_ ? kDemandSettling : kPlaceholderReview);
  }
}

void Placeholders::Send(ApiRequest request, std::function<void(const ApiResponse&)> on_done) {
  request.yields = true;
  const bool creates = request.method == "POST";
  const std::string body = creates ? request.body : "";
  step_ = cluster_.client.Call(
      std::move(request), [this, body, on_done = std::move(on_done)](const ApiResponse& response) {
        if (response.ok() || (body.empty() && response.code == http::kNotFound)) {
          on_done(response);
        } else if (!body.empty() && !response.transient()) {
          // A kind of pod that the cluster refuses must not hide the others.
          Warn(response.message);
          const auto refused = wanted_.at(Text(ParseJson(body), {"metadata", "name"}));
          std::erase_if(wanted_, [&](const auto& entry) { return entry.second == refused; });
        } else {
          return GiveUp(response.message);
        }
        Step();
      });
}

void Placeholders::Warn(const std::string& why) {
  if (std::exchange(has_warned_, true)) return;
  log::Warning("an autoscaler cannot be shown what is queued",
               {{"namespace", space_}, {"error", why}});
}

void Placeholders::GiveUp(const std::string& why) {
  Warn(why);
  SyncAfter(is_stale_ ? kDemandSettling : kPlaceholderReview);
}

void Placeholders::Clear(std::function<void()> on_done) {
  is_syncing_ = true;
  if (existing_.empty() && wanted_.empty()) return on_done();
  const Collection own = Own();
  step_ = cluster_.client.Call({.method = "DELETE", .path = own.path, .query = own.selectors},
                               [on_done = std::move(on_done)](const ApiResponse&) { on_done(); });
}

}  // namespace slipway::submitter::kubernetes

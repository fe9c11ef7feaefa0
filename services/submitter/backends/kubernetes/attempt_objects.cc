#include "services/submitter/backends/kubernetes/attempt_objects.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/spec/pod_options.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// An API server that has just started answers 403 or 404 until it has read its roles and CRDs.
constexpr int kMaxRefusals = 5;

std::string Title(const ObjectRef& ref) { return absl::StrCat(ref.resource->kind, " ", ref.name); }

bool OwnsPods(const ObjectRef& ref) { return ref.resource->owns_pods; }

size_t CountClaims(const WorkloadStatus& status) {
  return status.succeeded.size() + status.failed.size() + (status.failure ? 1 : 0);
}

}  // namespace

std::string ExplainRefusal(const Resource& kind, const ApiResponse& response) {
  if (response.code == http::kNotFound && !absl::StartsWith(response.message, "namespaces ")) {
    return absl::StrCat("the cluster has no CRD for ", kind.kind, " (", kind.api_version, "); ",
                        kind.remedy);
  }
  return absl::StrCat("Kubernetes refuses the ", kind.kind, ": ", response.message);
}

AttemptObjects::AttemptObjects(const Cluster& cluster, const Job& job, const Memo& memo,
                               bool resumed, std::function<void()> on_change)
    : cluster_(cluster),
      job_(job),
      on_change_(std::move(on_change)),
      resumed_(resumed),
      settings_(cluster.settings),
      cleared_(!memo.objects.empty()) {
  settings_.adaptation = memo.adaptation;
  Render(memo);
}

void AttemptObjects::Render(const Memo& memo) {
  objects_.clear();
  std::map<std::string, Memo::Object> unmatched = memo.objects;
  for (Manifest& manifest : cluster_.workloads.Render(job_, settings_)) {
    Object object{.ref = {manifest.resource, job_.plan.spec().meta().namespace_(), manifest.name},
                  .manifest = std::move(manifest)};
    if (const auto found = unmatched.extract(Title(object.ref))) {
      object.ref.uid = found.mapped().uid;
      object.generation = found.mapped().generation;
    }
    object.unverified = resumed_ && object.ref.uid.empty();
    objects_.push_back(std::move(object));
  }
  // A PodGroup from other settings is no loss, and is later collected as an orphan.
  std::erase_if(unmatched, [](const auto& entry) { return entry.first.starts_with("PodGroup "); });
  if (!unmatched.empty())
    failure_ = {v1::REASON_LOST, "the attempt was started with another --backend"};
}

void AttemptObjects::OnPreflight(const Preflight::Result& result) {
  preflight_ = nullptr;
  if (result.trouble.empty() &&
      std::exchange(settings_.adaptation, result.adaptation) != result.adaptation) {
    Memo known;
    AddTo(known);
    Render(known);
  }
  Findings findings;
  cluster_.workloads.Check(job_, settings_, findings);
  // A refusal of a pod is left for its controller to meet, whose rights may be other than ours.
  if (!result.trouble.empty()) {
    RetryLater(result.trouble);
  } else if (!any_created() && !findings.violations.empty()) {
    failure_ = {v1::REASON_REJECTED, Describe(findings.violations[0])};
  } else if (!any_created() && !result.shortfall.empty()) {
    RetryLater(result.shortfall);
  } else {
    cleared_ = true;
    trouble_.clear();
    backoff_.Reset();
  }
  on_change_();
}

void AttemptObjects::Advance(Goal goal) {
  const bool creating = handler_ == &AttemptObjects::OnCreated;
  if (goal != Goal::kCreate && creating && !ApiClient::InFlight(call_)) call_ = pause_ = nullptr;
  if (goal != Goal::kCreate && !cleared_) {
    preflight_ = nullptr;
    if (verified()) pause_ = nullptr;
  }
  if (call_ || pause_ || preflight_) return;

  for (Object& object : objects_) {
    if (std::exchange(object.unverified, false)) {
      return Send(object, GetRequest(object.ref), &AttemptObjects::OnFetched);
    }
  }
  for (Object& object : objects_) {
    if (object.gone) continue;
    if (goal == Goal::kRemove && !object.ref.uid.empty()) {
      return Send(object, DeleteRequest(object.ref), &AttemptObjects::OnDeleted);
    }
    if (goal != Goal::kCreate || failure_) continue;
    if (object.ref.uid.empty() && !cleared_) {
      preflight_ = std::make_unique<Preflight>(
          cluster_.client, job_, settings_,
          [this](const Preflight::Result& result) { OnPreflight(result); });
      return;
    }
    if (object.ref.uid.empty()) return Create(object);
    if (std::exchange(object.edited, false)) {
      return Send(object, ReplaceRequest(object.ref, ParseJson(object.manifest.json)),
                  &AttemptObjects::OnReplaced);
    }
  }
}

void AttemptObjects::Send(Object& object, ApiRequest request, Handler handler) {
  handler_ = handler;
  call_ = cluster_.client.Call(std::move(request), [this, &object](const ApiResponse& response) {
    call_ = nullptr;
    (this->*handler_)(object, response);
    if (!pause_ && handler_ != &AttemptObjects::OnFetched) {
      trouble_.clear();
      backoff_.Reset();
    }
    on_change_();
  });
}

void AttemptObjects::Create(Object& object) {
  ApiRequest request = CreateRequest(object.ref, ParseJson(object.manifest.json));
  // A group that has begun is finished before another begins.
  request.yields = !any_created();
  Send(object, std::move(request), &AttemptObjects::OnCreated);
}

void AttemptObjects::OnCreated(Object& object, const ApiResponse& response) {
  if (response.ok()) {
    // A watch may have brought later news already.
    if (object.ref.uid.empty()) Update(object, ParseJson(response.body));
    if (object.ref.uid.empty())
      RetryLater("the answer to creating " + Title(object.ref) + " is bad");
    return;
  }
  const bool over_quota = absl::StrContains(response.message, "exceeded quota") ||
                          absl::StrContains(response.message, "status unknown for quota");
  const bool doubtful = response.code == http::kForbidden || response.code == http::kNotFound;
  if (response.transient() || response.code == http::kConflict) {
    object.unverified = response.in_doubt || response.code == http::kConflict;
    RetryLater(response.message);
  } else if (over_quota || (doubtful && ++refusals_ < kMaxRefusals)) {
    RetryLater(ExplainRefusal(*object.ref.resource, response));
  } else {
    failure_ = {v1::REASON_REJECTED, ExplainRefusal(*object.ref.resource, response)};
  }
}

void AttemptObjects::OnFetched(Object& object, const ApiResponse& response) {
  const bool known = !object.ref.uid.empty();
  if (response.ok()) {
    trouble_.clear();
    const Json live = ParseJson(response.body);
    if (Text(live, {"metadata", "labels", kInstallationLabel}) == job_.plan.installation_id()) {
      adopted_ |= !known;
      Update(object, live);
    } else if (known) {
      Lose(object);
    } else {
      failure_ = {v1::REASON_REJECTED, Title(object.ref) + " exists, and is someone else's"};
    }
  } else if (response.code == http::kNotFound && !known) {
    return;
  } else if (response.code == http::kForbidden && !known && ++refusals_ >= kMaxRefusals) {
    failure_ = {v1::REASON_REJECTED, ExplainRefusal(*object.ref.resource, response)};
  } else if (response.code == http::kNotFound) {
    trouble_.clear();
    Lose(object);
  } else {
    object.unverified = true;
    RetryLater(response.message);
  }
}

void AttemptObjects::OnReplaced(Object& object, const ApiResponse& response) {
  object.edited = response.transient();
  if (response.ok()) {
    object.generation = Number(ParseJson(response.body), {"metadata", "generation"});
    log::Warning("undid an edit", {{"object", Title(object.ref)}});
  } else if (response.transient()) {
    RetryLater(response.message);
  } else {
    log::Warning("cannot undo an edit",
                 {{"object", Title(object.ref)}, {"error", response.message}});
  }
}

void AttemptObjects::OnDeleted(Object& object, const ApiResponse& response) {
  // A conflict means that the name has passed to another object.
  if (response.ok() || response.code == http::kNotFound || response.code == http::kConflict) {
    object.gone = true;
  } else {
    RetryLater(absl::StrCat("cannot delete ", Title(object.ref), ": ", response.message));
  }
}

void AttemptObjects::Observe(const Resource& kind, const Json& live, bool deleted) {
  for (Object& object : objects_) {
    if (object.ref.resource != &kind || object.ref.name != Text(live, {"metadata", "name"}))
      continue;
    if (object.ref.uid.empty() && handler_ != &AttemptObjects::OnCreated) adopted_ = true;
    Update(object, live);
    if (deleted) Lose(object);
  }
}

void AttemptObjects::Update(Object& object, const Json& live) {
  const Json& metadata = Field(live, {"metadata"});
  const int64_t generation = Number(metadata, {"generation"});
  if (object.ref.uid.empty()) {
    object.ref.uid = Text(metadata, {"uid"});
    object.generation = generation;
  }
  if (object.ref.uid != Text(metadata, {"uid"}) || metadata.contains("deletionTimestamp")) {
    Lose(object);
    return;
  }
  object.seen = cluster_.client.loop().Now();
  // Kueue admits a job by editing it, and may have put it in a queue unasked.
  object.edited = object.manifest.undo_edits && generation > object.generation &&
                  Text(metadata, {"labels", kKueueQueueLabel}).empty();
  if (!OwnsPods(object.ref)) return;
  WorkloadStatus status = cluster_.workloads.Read(job_, *object.ref.resource, live);
  if (CountClaims(status) != CountClaims(object.status)) claimed_at_ = object.seen;
  object.status = std::move(status);
}

void AttemptObjects::Lose(Object& object) {
  object.gone = true;
  if (failure_ || !OwnsPods(object.ref)) return;
  failure_ = {v1::REASON_LOST, Title(object.ref) + " was removed from the cluster"};
}

void AttemptObjects::RetryLater(std::string trouble) {
  // The words of a failed connection vary from try to try.
  if (trouble_.empty() || !absl::StartsWith(trouble, "cannot reach")) trouble_ = std::move(trouble);
  pause_ = cluster_.client.loop().After(backoff_.Next(), [this] {
    pause_ = nullptr;
    on_change_();
  });
}

bool AttemptObjects::UnseenSince(const Resource& kind, absl::Time time) const {
  return std::ranges::any_of(objects_, [&](const Object& object) {
    return object.ref.resource == &kind && !object.ref.uid.empty() && !object.gone &&
           object.seen < time;
  });
}

void AttemptObjects::Verify() {
  for (Object& object : objects_) {
    object.unverified |= OwnsPods(object.ref) && !object.ref.uid.empty() && !object.gone;
  }
}

bool AttemptObjects::verified() const {
  const bool asking = handler_ == &AttemptObjects::OnFetched ||
                      (handler_ == &AttemptObjects::OnCreated && ApiClient::InFlight(call_));
  return !(call_ && asking) && std::ranges::none_of(objects_, &Object::unverified);
}

bool AttemptObjects::any_created() const {
  return std::ranges::any_of(objects_, [](const Object& each) { return !each.ref.uid.empty(); });
}

bool AttemptObjects::removed() const {
  const auto absent = [](const Object& object) { return object.gone || object.ref.uid.empty(); };
  return verified() && std::ranges::all_of(objects_, absent);
}

bool AttemptObjects::TakeAdopted() { return std::exchange(adopted_, false); }

WorkloadStatus AttemptObjects::status() const {
  WorkloadStatus all;
  for (const Object& object : objects_) {
    if (all.waiting.empty()) all.waiting = object.status.waiting;
    if (!all.failure) all.failure = object.status.failure;
    all.suspended |= object.status.suspended;
    std::ranges::copy(object.status.succeeded, std::back_inserter(all.succeeded));
    std::ranges::copy(object.status.failed, std::back_inserter(all.failed));
  }
  return all;
}

void AttemptObjects::AddTo(Memo& memo) const {
  memo.adaptation = settings_.adaptation;
  for (const Object& object : objects_) {
    if (!object.ref.uid.empty())
      memo.objects[Title(object.ref)] = {object.ref.uid, object.generation};
  }
}

}  // namespace slipway::submitter::kubernetes

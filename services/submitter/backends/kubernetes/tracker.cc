#include "services/submitter/backends/kubernetes/tracker.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_cat.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

const std::string& NamespaceOf(const TrackedAttempt& attempt) {
  return attempt.job().plan.spec().meta().namespace_();
}

}  // namespace

std::string AttemptNameOf(const Json& object) {
  const Json& labels = Field(object, {"metadata", "labels"});
  return absl::StrCat(Text(labels, {kExperimentLabel}), "-", Text(labels, {kAttemptLabel}));
}

Tracker::Tracker(const Cluster& cluster, std::set<std::string> namespaces)
    : cluster_(cluster), namespaces_(std::move(namespaces)) {}

void Tracker::Launch(const std::shared_ptr<const Job>& job, const History& history,
                     std::optional<Failure> refusal) {
  const absl::StatusOr<Memo> memo = Memo::Parse(history.memo);
  if (!memo.ok()) refusal = {v1::REASON_LOST, std::string(memo.status().message())};
  const std::string name = AttemptName(job->key());
  TrackedAttempt& attempt =
      attempts_.try_emplace(name, cluster_, job, history, memo.value_or(Memo()), refusal)
          .first->second;
  // An attempt from before the admin closed its namespace is still seen to its end.
  if (!refusal && namespaces_.insert(ScopeOf(attempt)).second && watching_) StartWatching();
  TellTrouble(attempt);
}

void Tracker::StartWatching() {
  watching_ = true;
  for (const std::string& space : namespaces_) {
    AddWatch(space, kPods);
    AddWatch(space, kEvents);
    for (const Resource* kind : cluster_.workloads.kinds()) AddWatch(space, *kind);
  }
}

void Tracker::Stop(const AttemptKey& key) {
  const auto found = attempts_.find(AttemptName(key));
  if (found != attempts_.end()) found->second.Stop();
}

void Tracker::Forget(const AttemptKey& key) { attempts_.erase(AttemptName(key)); }

void Tracker::AddWatch(const std::string& space, const Resource& kind) {
  Collection collection{kind.Path(space)};
  if (&kind == &kEvents) {
    // Events carry no labels. The scheduler's, which are the most frequent, repeat a pod's status.
    collection.selectors["fieldSelector"] = "type=Warning,reason!=FailedScheduling";
  } else {
    collection.selectors["labelSelector"] = kInstallationLabel;
  }
  Watch::Handlers handlers;
  handlers.on_object = [this, &kind](const Json& object, bool deleted) {
    if (TrackedAttempt* attempt = AttemptOf(kind, object)) attempt->Observe(kind, object, deleted);
  };
  handlers.on_listed = [this, space, &kind](absl::Time began) {
    for (auto& [name, attempt] : attempts_) {
      if (ScopeOf(attempt) == space) attempt.OnListed(kind, began);
    }
  };
  handlers.on_trouble = [this] {
    for (auto& [name, attempt] : attempts_) TellTrouble(attempt);
  };
  watches_.try_emplace({space, &kind}, cluster_.client, std::move(collection), std::move(handlers));
}

std::string Tracker::ScopeOf(const TrackedAttempt& attempt) const {
  return namespaces_.contains("") ? "" : NamespaceOf(attempt);
}

TrackedAttempt* Tracker::AttemptOf(const Resource& kind, const Json& object) {
  auto found = attempts_.end();
  if (&kind == &kEvents) {
    // The name of what the event is about is an attempt's name, or begins with one and a dash.
    const std::string name = Text(object, {"involvedObject", "name"}) + "-";
    for (size_t dash = name.find('-'); dash != std::string::npos && found == attempts_.end();
         dash = name.find('-', dash + 1)) {
      found = attempts_.find(name.substr(0, dash));
    }
  } else {
    found = attempts_.find(AttemptNameOf(object));
  }
  if (found == attempts_.end()) return nullptr;
  TrackedAttempt& attempt = found->second;
  const bool ours = &kind == &kEvents || Text(object, {"metadata", "labels", kInstallationLabel}) ==
                                             attempt.job().plan.installation_id();
  return ours && Text(object, {"metadata", "namespace"}) == NamespaceOf(attempt) ? &attempt
                                                                                 : nullptr;
}

void Tracker::TellTrouble(TrackedAttempt& attempt) const {
  std::string trouble;
  for (const Resource* kind : {&kPods, &attempt.main_kind()}) {
    const auto watch = watches_.find({ScopeOf(attempt), kind});
    if (watch != watches_.end() && trouble.empty()) trouble = watch->second.trouble();
  }
  attempt.SetWatchTrouble(trouble);
}

}  // namespace slipway::submitter::kubernetes

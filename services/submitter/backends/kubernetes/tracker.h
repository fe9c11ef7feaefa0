#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "services/submitter/backends/kubernetes/client/watch.h"
#include "services/submitter/backends/kubernetes/cluster.h"
#include "services/submitter/backends/kubernetes/tracked_attempt.h"

namespace slipway::submitter::kubernetes {

// Holds the attempts, and hands each its share of the news. There is one watch for each kind in
// each namespace, however many attempts there are. It lives on the loop's thread.
class Tracker {
 public:
  // The namespace "" stands for all of them.
  Tracker(const Cluster& cluster, std::set<std::string> namespaces);

  void Launch(const std::shared_ptr<const Job>& job, const History& history,
              std::optional<Failure> refusal);
  // Opens the watches. Before that, news of an attempt that is yet to be resumed would be dropped.
  void StartWatching();
  void Stop(const AttemptKey& key);
  void Forget(const AttemptKey& key);

  // Takes an AttemptName.
  bool Holds(const std::string& attempt_name) const { return attempts_.contains(attempt_name); }
  const std::set<std::string>& namespaces() const { return namespaces_; }

 private:
  void AddWatch(const std::string& space, const Resource& kind);
  // The element of `namespaces_` whose watches serve the attempt.
  std::string ScopeOf(const TrackedAttempt& attempt) const;
  // Null if the object is of no attempt here.
  TrackedAttempt* AttemptOf(const Resource& kind, const Json& object);
  void TellTrouble(TrackedAttempt& attempt) const;

  const Cluster& cluster_;
  std::set<std::string> namespaces_;
  bool watching_ = false;
  // By AttemptName.
  std::map<std::string, TrackedAttempt> attempts_;
  std::map<std::pair<std::string, const Resource*>, Watch> watches_;
};

// The AttemptName in an object's labels.
std::string AttemptNameOf(const Json& object);

}  // namespace slipway::submitter::kubernetes

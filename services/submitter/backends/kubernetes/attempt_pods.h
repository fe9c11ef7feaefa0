#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "services/submitter/backends/kubernetes/cluster.h"
#include "services/submitter/backends/kubernetes/pod.h"
#include "services/submitter/backends/kubernetes/replicas.h"

namespace slipway::submitter::kubernetes {

// The pods of one attempt. It writes what they show into `replicas`.
class AttemptPods {
 public:
  // `on_change` must not destroy it.
  AttemptPods(const Cluster& cluster, const Job& job, Replicas& replicas,
              std::function<void()> on_change);

  // News from a watch.
  void Observe(const Json& object, bool deleted);
  // Passes on the notes that their logs have brought.
  void TakeNotes();
  // Whether it has one that has not been seen since `time`.
  bool UnseenSince(absl::Time time) const;

  // Reads them afresh, for when a watch may have missed something or may lag.
  void Audit();
  bool auditing() const { return step_ != nullptr; }
  // When the last whole audit began.
  absl::Time audited_at() const { return audited_at_; }

  // Those that are gone are among them, for the sake of their logs.
  void ForEach(absl::FunctionRef<void(Pod&)> action);
  bool Any(absl::FunctionRef<bool(const Pod&)> test) const;

 private:
  std::optional<ReplicaId> Identify(const Json& object) const;
  void OnListed(absl::Time began, bool whole);

  const Cluster& cluster_;
  const Job& job_;
  Replicas& replicas_;
  const std::function<void()> on_change_;

  // By UID.
  std::map<std::string, Pod> pods_;
  absl::Time audited_at_ = absl::InfinitePast();
  OperationHandle step_;
  Backoff backoff_{kApiBackoff};
};

}  // namespace slipway::submitter::kubernetes

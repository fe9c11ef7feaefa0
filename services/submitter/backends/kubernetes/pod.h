#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/cluster.h"
#include "services/submitter/backends/kubernetes/diagnosis.h"
#include "services/submitter/backends/kubernetes/log_follower.h"

namespace slipway::submitter::kubernetes {

// One pod of an attempt: what it last showed, its log, and the changes that Slipway makes to it.
class Pod {
 public:
  // With no `replica` it is a pod that should not exist, whose log is not kept. `on_change` must
  // not destroy it.
  Pod(const Cluster& cluster, const AttemptKey& key, std::optional<ReplicaId> replica,
      ObjectRef ref, std::function<void()> on_change);

  void Update(const Json& pod);
  // It no longer exists.
  void Vanish();

  // Each of these acts once, however often it is called, and goes on through passing faults.
  // Lets the launcher go on without waiting for peers.
  void Release();
  // Tells it that all of its peers have started.
  void Announce();
  // Has the kubelet stop the containers as on a deletion, but keep the pod and so its log.
  void Terminate();
  void Delete();
  // Saves what there is of the log, without waiting for the container's end.
  void Abandon();

  // As its diagnosis has it, with the launcher's note while it runs.
  v1::Replica Describe() const;
  const std::optional<ReplicaId>& replica() const { return replica_; }
  bool has_note() const {
    return !stored_note_.empty() || (log_ && log_->note()) || HasLogTrouble();
  }

  const PodDiagnosis& diagnosis() const { return diagnosis_; }
  bool exists() const { return exists_; }
  absl::Time seen() const { return seen_; }
  // Whether its command may be running.
  bool running() const { return exists_ && diagnosis_.started && !diagnosis_.ended; }
  bool unreachable() const { return exists_ && diagnosis_.node_lost.has_value(); }
  bool log_saved() const { return !log_ || log_->saved(); }
  bool log_interrupted() const { return log_ && log_->interrupted(); }

 private:
  // A change goes from kNotWanted through kWanted to kDone.
  enum class Change { kNotWanted, kWanted, kDone };

  bool HasLogTrouble() const {
    return log_ && (log_->writer().is_blocked() || log_->writer().has_lost_output());
  }
  void FollowLog();
  void Want(Change& change);
  void SendChanges();

  const Cluster& cluster_;
  const AttemptKey key_;
  const std::optional<ReplicaId> replica_;
  const ObjectRef ref_;
  const std::function<void()> on_change_;

  PodDiagnosis diagnosis_;
  bool exists_ = true;
  absl::Time seen_;
  std::unique_ptr<LogFollower> log_;
  bool log_opened_ = false;
  // The last note in what an earlier process stored of its log.
  std::string stored_note_;

  Change labelling_ = Change::kNotWanted;
  Change start_ = Change::kNotWanted;
  std::optional<int> rank_;
  Change announcement_ = Change::kNotWanted;
  Change release_ = Change::kNotWanted;
  Change termination_ = Change::kNotWanted;
  Change deletion_ = Change::kNotWanted;
  OperationHandle step_;
  Backoff backoff_{kApiBackoff};
};

}  // namespace slipway::submitter::kubernetes

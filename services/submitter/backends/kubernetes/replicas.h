#pragma once

#include <map>
#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/memo.h"
#include "services/submitter/backends/kubernetes/render/workloads.h"

namespace slipway::submitter::kubernetes {

// What is known of each replica of an attempt, and which pod is its own. It does no I/O.
class Replicas {
 public:
  Replicas(const Job& job, const std::vector<v1::Replica>& stored, const Memo& memo);

  // Makes a pod the replica's own, unless it has had another. A replica runs once, so a second pod
  // means that the first was lost.
  bool Assign(const ReplicaId& id, const std::string& pod_uid);
  // From its own pod. A replica that has ended stays as it ended.
  void Update(const ReplicaId& id, v1::Replica replica);
  // Notes that the pod that was assigned to it is gone.
  void MarkMissing(const ReplicaId& id);
  // Notes that the pods for which `exists` is false are gone.
  void MarkMissing(absl::FunctionRef<bool(const std::string& pod_uid)> exists);

  // Whether `status` claims an end that no pod has shown.
  bool Contradicts(const WorkloadStatus& status) const;
  // Ends replicas as `status` claims, and then those whose pods are gone. Returns the failure that
  // it claims, if no replica accounts for that.
  std::optional<Failure> Conclude(const WorkloadStatus& status, absl::Time now);

  // Whether one has been taken away since the last call. Reading it clears it.
  bool TakeLoss();
  std::vector<v1::Replica> TakeChanges();

  int size() const { return static_cast<int>(slots_.size()); }
  int CountWithPod() const;
  int CountScheduled() const;
  bool AllStarted() const;
  // Whether one succeeded so soon that a peer may not have seen its name in DNS.
  bool AnyEndedEarly() const;
  // The first that waits, one with a reason before one without. Null if none does.
  const v1::Replica* FirstWaiting() const;

  void AddTo(Memo& memo) const;

 private:
  struct Slot {
    v1::Replica replica;
    std::string pod_uid;
    bool missing = false;
    bool changed = false;
  };

  std::map<ReplicaId, Slot> slots_;
  bool loss_ = false;
};

}  // namespace slipway::submitter::kubernetes

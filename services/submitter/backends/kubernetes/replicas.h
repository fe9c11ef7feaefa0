#pragma once

#include <map>
#include <string>
#include <vector>

#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/kubernetes/diagnosis.h"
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
  void Update(const ReplicaId& id, v1::Replica replica, Removal removal = {});
  // Ends one as preempted, though its pod does not show it.
  void Lose(const ReplicaId& id, const std::string& message, absl::Time time, Removal removal = {});
  // From now on, a pod that is deleted has only been stopped.
  void ExpectDeletions() { expects_deletions_ = true; }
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
  // As the core is to know them.
  std::vector<v1::Replica> TakeChanges();

  int size() const { return static_cast<int>(slots_.size()); }
  int CountWithPod() const;
  int CountScheduled() const;
  bool AllStarted() const;
  // Whether one has succeeded, and so left DNS, before all of its peers are sure to have seen it.
  bool MayMissAPeer() const;
  // Whether one has started, and ended.
  bool AnyRan() const;
  // The first that waits, one with a reason before one without. Null if none does.
  const v1::Replica* FirstWaiting() const;

  void AddTo(Memo& memo) const;

 private:
  struct Slot {
    const Role* role = nullptr;
    v1::Replica replica;
    Removal removal;
    // It was last reported as waiting for its peers.
    bool held = false;
    std::string pod_uid;
    bool missing = false;
    bool changed = false;
  };

  bool AllAwaitedSucceeded() const;
  void DateRemoval(Slot& slot) const;

  std::map<ReplicaId, Slot> slots_;
  bool loss_ = false;
  bool expects_deletions_ = false;
};

}  // namespace slipway::submitter::kubernetes

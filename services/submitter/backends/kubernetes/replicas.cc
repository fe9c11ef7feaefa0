#include "services/submitter/backends/kubernetes/replicas.h"

#include <algorithm>
#include <utility>

#include "common/base/proto_time.h"
#include "common/spec/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// Well over the 30 seconds for which a cluster's DNS remembers that a name did not exist.
constexpr absl::Duration kTimeToMeet = absl::Minutes(2);

bool HasEnded(const v1::Replica& replica) {
  return replica.state() != v1::REPLICA_STATE_WAITING &&
         replica.state() != v1::REPLICA_STATE_RUNNING;
}

}  // namespace

Replicas::Replicas(const Job& job, const std::vector<v1::Replica>& stored, const Memo& memo) {
  for (const Role& role : job.group.roles) {
    for (int index = 0; index < role.replicas; ++index) {
      Slot& slot = slots_[{role.name, index}];
      slot.role = &role;
      slot.replica.set_role(role.name);
      slot.replica.set_index(index);
      slot.replica.set_state(v1::REPLICA_STATE_WAITING);
      const auto pod = memo.pods.find(ReplicaName(role.name, index));
      if (pod != memo.pods.end()) slot.pod_uid = pod->second;
    }
  }
  for (const v1::Replica& replica : stored) {
    const auto slot = slots_.find({replica.role(), replica.index()});
    if (slot != slots_.end()) slot->second.replica = replica;
  }
}

bool Replicas::Assign(const ReplicaId& id, const std::string& pod_uid) {
  Slot& slot = slots_.at(id);
  if (slot.pod_uid.empty()) slot.pod_uid = pod_uid;
  if (slot.pod_uid == pod_uid) return true;
  loss_ |= !HasEnded(slot.replica);
  slot.missing = true;
  return false;
}

void Replicas::MarkMissing(const ReplicaId& id) {
  Slot& slot = slots_.at(id);
  if (!std::exchange(slot.missing, true)) loss_ |= !HasEnded(slot.replica);
}

void Replicas::Update(const ReplicaId& id, v1::Replica replica, Removal removal) {
  Slot& slot = slots_.at(id);
  if (HasEnded(slot.replica)) return;
  replica.set_role(id.role);
  replica.set_index(id.index);
  slot.removal = removal;
  if (removal.is_deletion && expects_deletions_) MarkStopped(replica);
  loss_ |= replica.reason() == v1::REASON_PREEMPTED;
  slot.changed |= replica.SerializeAsString() != slot.replica.SerializeAsString();
  slot.replica = std::move(replica);
}

void Replicas::Lose(const ReplicaId& id, const std::string& message, absl::Time time,
                    Removal removal) {
  v1::Replica replica = slots_.at(id).replica;
  replica.set_state(v1::REPLICA_STATE_FAILED);
  replica.set_reason(v1::REASON_PREEMPTED);
  replica.set_message(message);
  *replica.mutable_end_time() = ToProto(time);
  Update(id, std::move(replica), removal);
}

void Replicas::MarkMissing(absl::FunctionRef<bool(const std::string& pod_uid)> exists) {
  for (const auto& [id, slot] : slots_) {
    if (!slot.pod_uid.empty() && !exists(slot.pod_uid)) MarkMissing(id);
  }
}

bool Replicas::Contradicts(const WorkloadStatus& status) const {
  const auto goes_on = [this](const ReplicaId& id) { return !HasEnded(slots_.at(id).replica); };
  const auto failed = [](const auto& entry) {
    return entry.second.replica.state() == v1::REPLICA_STATE_FAILED;
  };
  return std::ranges::any_of(status.succeeded, goes_on) ||
         std::ranges::any_of(status.failed, goes_on) ||
         (status.failure && std::ranges::none_of(slots_, failed));
}

std::optional<Failure> Replicas::Conclude(const WorkloadStatus& status, absl::Time now) {
  for (const ReplicaId& id : status.succeeded) {
    v1::Replica replica = slots_.at(id).replica;
    replica.set_state(v1::REPLICA_STATE_SUCCEEDED);
    replica.set_exit_code(0);
    replica.clear_message();
    if (!replica.has_start_time()) *replica.mutable_start_time() = ToProto(now);
    *replica.mutable_end_time() = ToProto(now);
    Update(id, std::move(replica));
  }
  for (const ReplicaId& id : status.failed) slots_.at(id).missing = true;
  for (const auto& [id, slot] : slots_) {
    if (slot.missing) Lose(id, "its pod is gone", now, {.is_deletion = true, .is_undated = true});
  }
  loss_ = false;
  return Contradicts(status) ? status.failure : std::nullopt;
}

bool Replicas::TakeLoss() { return std::exchange(loss_, false); }

bool Replicas::AllAwaitedSucceeded() const {
  return std::ranges::all_of(slots_, [](const auto& entry) {
    return entry.second.role->awaited != Awaited::kAlways ||
           entry.second.replica.state() == v1::REPLICA_STATE_SUCCEEDED;
  });
}

// The peers that have failed may have died of it, but it has done no harm to a job that succeeded.
void Replicas::DateRemoval(Slot& slot) const {
  if (AllAwaitedSucceeded()) return;
  absl::Time time = FromProto(slot.replica.has_start_time() ? slot.replica.start_time()
                                                            : slot.replica.end_time());
  for (const auto& [id, other] : slots_) {
    if (other.replica.has_end_time()) time = std::min(time, FromProto(other.replica.end_time()));
  }
  *slot.replica.mutable_end_time() = ToProto(time);
}

std::vector<v1::Replica> Replicas::TakeChanges() {
  // Until then, a launcher that runs only waits for its peers.
  const bool have_met = AllStarted() || std::ranges::any_of(slots_, [](const auto& entry) {
                          return HasEnded(entry.second.replica);
                        });
  std::vector<v1::Replica> changes;
  for (auto& [id, slot] : slots_) {
    const bool holds = !have_met && slot.replica.state() == v1::REPLICA_STATE_RUNNING &&
                       !slot.role->runs_entrypoint();
    slot.changed |= std::exchange(slot.held, holds) != holds;
    if (!std::exchange(slot.changed, false)) continue;
    if (slot.removal.is_undated && slot.replica.reason() == v1::REASON_PREEMPTED) DateRemoval(slot);
    v1::Replica& replica = changes.emplace_back(slot.replica);
    if (!holds) continue;
    replica.set_state(v1::REPLICA_STATE_WAITING);
    replica.clear_start_time();
    replica.set_message("waiting for its peers to start");
  }
  return changes;
}

int Replicas::CountWithPod() const {
  return static_cast<int>(std::ranges::count_if(
      slots_, [](const auto& entry) { return !entry.second.pod_uid.empty(); }));
}

int Replicas::CountScheduled() const {
  return static_cast<int>(std::ranges::count_if(slots_, [](const auto& entry) {
    return !entry.second.replica.node().empty() || HasEnded(entry.second.replica);
  }));
}

bool Replicas::AllStarted() const {
  return std::ranges::all_of(
      slots_, [](const auto& entry) { return entry.second.replica.has_start_time(); });
}

bool Replicas::MayMissAPeer() const {
  absl::Time first_success = absl::InfiniteFuture();
  absl::Time last_start = absl::InfinitePast();
  for (const auto& [id, slot] : slots_) {
    const v1::Replica& replica = slot.replica;
    last_start = std::max(last_start, replica.has_start_time() ? FromProto(replica.start_time())
                                                               : absl::InfiniteFuture());
    if (replica.state() != v1::REPLICA_STATE_SUCCEEDED) continue;
    first_success = std::min(first_success, FromProto(replica.end_time()));
  }
  return first_success < last_start + kTimeToMeet;
}

bool Replicas::AnyRan() const {
  return std::ranges::any_of(slots_, [](const auto& entry) {
    return entry.second.replica.has_start_time() && HasEnded(entry.second.replica);
  });
}

const v1::Replica* Replicas::FirstWaiting() const {
  const v1::Replica* first = nullptr;
  for (const auto& [id, slot] : slots_) {
    if (slot.replica.state() != v1::REPLICA_STATE_WAITING) continue;
    if (!slot.replica.message().empty()) return &slot.replica;
    if (first == nullptr) first = &slot.replica;
  }
  return first;
}

void Replicas::AddTo(Memo& memo) const {
  for (const auto& [id, slot] : slots_) {
    if (!slot.pod_uid.empty()) memo.pods[ReplicaName(id.role, id.index)] = slot.pod_uid;
  }
}

}  // namespace slipway::submitter::kubernetes

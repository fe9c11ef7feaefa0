#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/scheduler/scheduler.h"
#include "services/experiment/store/store.h"
#include "slipway/v1/queue_service.pb.h"
#include "slipway/v1/target_service.pb.h"

namespace slipway::experiment {

// What QueueService does, and what the other services ask of the queues, with no transport.
// Thread-safe.
class Queues {
 public:
  // The first of `targets` is the default.
  Queues(Store& store, Scheduler& scheduler, std::vector<std::string> targets)
      : store_(store), scheduler_(scheduler), targets_(std::move(targets)) {}

  absl::StatusOr<v1::ListQueuesResponse> List(const Caller& caller,
                                              const v1::ListQueuesRequest& request);
  absl::StatusOr<v1::Queue> Get(const Caller& caller, const v1::GetQueueRequest& request);
  absl::StatusOr<v1::Queue> Update(const Caller& caller, const v1::UpdateQueueRequest& request);

  enum class TargetChange { kPause, kResume, kRetire };
  absl::Status ChangeTarget(const Caller& caller, const std::string& name, TargetChange change);
  // Sets `paused` and `retired`.
  void ShowState(v1::Target& target);

  // The target for a new experiment with this `meta.target`. It is not retired.
  absl::StatusOr<std::string> ChooseTarget(const std::string& name);
  absl::Status CheckPriority(const Caller& caller, const std::string& target, const v1::Meta& meta);
  // Why a new experiment of that queue cannot be admitted, if no job of it can.
  std::optional<v1::QueueWait> Closure(const std::string& target, const std::string& name_space);

  // As Scheduler::AdmitWithInsert.
  [[nodiscard]] OperationHandle AdmitWithInsert(Insertion& insertion) {
    return scheduler_.AdmitWithInsert(insertion);
  }

  bool IsUnreachable(const std::string& target);

  // If the experiment is queued, says in its status why it waits at present.
  void ShowWait(const Caller& caller, v1::Experiment& experiment);

 private:
  // `field` is for the error. An empty name is the default's.
  absl::StatusOr<std::string> FindTarget(const std::string& name, const char* field) const;
  absl::Status AddNames(v1::Queue& queue);

  Store& store_;
  Scheduler& scheduler_;
  const std::vector<std::string> targets_;
};

}  // namespace slipway::experiment

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "services/submitter/backends/kubernetes/attempt_objects.h"
#include "services/submitter/backends/kubernetes/attempt_pods.h"
#include "services/submitter/backends/kubernetes/cluster.h"
#include "services/submitter/backends/kubernetes/gang_timer.h"
#include "services/submitter/backends/kubernetes/replicas.h"

namespace slipway::submitter::kubernetes {

// Takes one attempt through its life in the cluster, and reports it to the core. News only changes
// what is known; Reconcile then acts on the whole of that, so the order of news does not matter.
class TrackedAttempt {
 public:
  // With a `refusal`, it creates nothing and reports that.
  TrackedAttempt(const Cluster& cluster, std::shared_ptr<const Job> job, const History& history,
                 const Memo& memo, std::optional<Failure> refusal);

  // News from the watches of its namespace.
  void Observe(const Resource& kind, const Json& object, bool deleted);
  void OnListed(const Resource& kind, absl::Time began);
  // Why the watches that it depends on are blind. Empty if they are not.
  void SetWatchTrouble(const std::string& trouble);

  void Stop();

  const Job& job() const { return *job_; }
  const Resource& main_kind() const { return objects_.main_kind(); }

 private:
  enum class Stage {
    kRunning,   // Until Stop.
    kDraining,  // Until its containers have ended and their logs are saved.
    kRemoving,  // Until its objects and pods are gone.
    kGone,
  };

  void ObserveEvent(const Json& event);
  void Schedule();
  void Reconcile();
  bool Settled() const;
  void FindFailure();
  void TellLaunchers();
  void WatchGang();
  void Drain();
  bool AwaitLastPhases();
  void LoseNode(const Pod& pod, absl::Time time);
  void WatchLostNodes();
  void LoseSilentPods();
  void Remove();
  void SetDeadline();
  std::string WhyWaiting() const;
  void SendReport();

  const Cluster& cluster_;
  const std::shared_ptr<const Job> job_;
  // Whether the core has no verdict yet.
  bool undecided_;
  Stage stage_ = Stage::kRunning;

  Replicas replicas_;
  AttemptObjects objects_;
  AttemptPods pods_;
  GangTimer gang_timer_;

  std::optional<Failure> failure_;
  std::string watch_trouble_;
  // The last warnings about making pods, and about starting them.
  Obstacle creation_obstacle_;
  Obstacle start_obstacle_;

  // What the core has been told.
  std::string sent_memo_;
  std::string sent_waiting_;
  bool sent_interrupted_ = false;

  absl::Time reconciled_at_;
  absl::Time stopped_at_;
  // How many pods the garbage collector had yet to delete, when it last deleted one.
  int undeleted_ = 0;

  OperationHandle reconcile_timer_;
  OperationHandle denial_timer_;
  OperationHandle lost_node_timer_;
  OperationHandle waiting_timer_;
  OperationHandle wind_down_timer_;
  OperationHandle sweep_timer_;
  // Bounds the present stage's wait for a node, which may be dead.
  OperationHandle deadline_timer_;
  bool overdue_ = false;
  bool wind_down_overdue_ = false;
  bool sweeping_ = false;
  bool audited_for_stop_ = false;
};

}  // namespace slipway::submitter::kubernetes

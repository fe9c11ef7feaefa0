#pragma once

#include <functional>
#include <string>

#include "services/submitter/backends/kubernetes/cluster.h"

namespace slipway::submitter::kubernetes {

// Tells when a partly scheduled group has held its nodes for long enough. It lives on the loop's
// thread.
class GangTimer {
 public:
  // `since` is from the memo. `on_change` must not destroy it.
  GangTimer(const Cluster& cluster, const Job& job, absl::Time since,
            std::function<void()> on_change);

  // The group is partly scheduled. `waiting_pod` is one that has no node, or empty if there is
  // none. With `queued`, a part of it waits for Kueue, where giving up would cost its place.
  void Run(const std::string& waiting_pod, bool queued);
  // It is not known whether it still is.
  void Pause() { step_ = nullptr; }
  // It is not.
  void Reset();

  absl::Time since() const { return since_; }
  // How long it had been allowed, if it has expired. Otherwise zero.
  absl::Duration expired_after() const { return expired_after_; }

 private:
  absl::Duration Patience() const;
  void OnTime();
  void Expire();

  const Cluster& cluster_;
  const Job& job_;
  const std::function<void()> on_change_;
  absl::Time since_;
  std::string waiting_pod_;
  bool queued_ = false;
  absl::Duration expired_after_;
  OperationHandle step_;
};

}  // namespace slipway::submitter::kubernetes

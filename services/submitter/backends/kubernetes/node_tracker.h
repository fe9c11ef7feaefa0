#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "services/submitter/backend/capacity_cache.h"
#include "services/submitter/backends/kubernetes/client/watch.h"
#include "services/submitter/backends/kubernetes/cluster.h"

namespace slipway::submitter::kubernetes {

// Publishes what the cluster's nodes have, and which pods hold it, from three watches. What the
// submitter may not list, it goes without. It lives on the loop's thread.
class NodeTracker {
 public:
  NodeTracker(const Cluster& cluster, CapacityCache& cache);

 private:
  template <typename Value>
  struct Seen {
    absl::Time time;
    Value value;
  };
  struct Source {
    // It has been listed once, or may not be.
    bool is_settled() const { return listed || (watch && watch->is_forbidden()); }

    std::optional<Watch> watch;
    bool listed = false;
  };

  // `on_listed` drops what has not been seen since the time that it is given.
  void Follow(Source& source, Collection collection,
              void (NodeTracker::*on_object)(const Json&, bool),
              std::function<void(absl::Time)> on_listed);
  void OnNodesListed(absl::Time began);
  void OnNode(const Json& node, bool deleted);
  void OnPod(const Json& pod, bool deleted);
  void OnPriorityClass(const Json& priority_class, bool deleted);
  void PublishSoon();
  void Publish();
  internal::v1::Capacity DescribeCapacity() const;
  internal::v1::Node DescribeNode(const std::string& name) const;

  const Cluster& cluster_;
  CapacityCache& cache_;
  std::map<std::string, Seen<internal::v1::Node>> nodes_;
  // By node, and then by UID.
  std::map<std::string, std::map<std::string, Seen<internal::v1::Placement>>> pods_;
  // By name: the priority at which its pods preempt, and whether it is the default.
  std::map<std::string, Seen<std::pair<int, bool>>> classes_;
  std::set<std::string> changed_nodes_;
  OperationHandle publish_timer_;
  Source node_source_;
  Source pod_source_;
  Source class_source_;
};

}  // namespace slipway::submitter::kubernetes

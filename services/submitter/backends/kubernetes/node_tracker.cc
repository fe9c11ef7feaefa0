#include "services/submitter/backends/kubernetes/node_tracker.h"

#include <google/protobuf/util/message_differencer.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/spec/amounts.h"
#include "services/submitter/backends/kubernetes/node_facts.h"

namespace slipway::submitter::kubernetes {
namespace {

// Changes gather for so long, and for longer on a large cluster.
constexpr absl::Duration kLeastGathering = absl::Milliseconds(20);
constexpr absl::Duration kGatheringPerNode = absl::Microseconds(100);

// Says whether that is news.
template <typename Map, typename Message>
bool NoteSeen(Map& all, const std::string& key, absl::Time now, Message value) {
  const auto [entry, is_new] = all.try_emplace(key);
  entry->second.time = now;
  if (!is_new && google::protobuf::util::MessageDifferencer::Equals(entry->second.value, value)) {
    return false;
  }
  entry->second.value = std::move(value);
  return true;
}

template <typename Map>
size_t DropUnseen(Map& all, absl::Time since) {
  return std::erase_if(all, [since](const auto& entry) { return entry.second.time < since; });
}

}  // namespace

NodeTracker::NodeTracker(const Cluster& cluster, CapacityCache& cache)
    : cluster_(cluster), cache_(cache) {
  Follow(node_source_, {"/api/v1/nodes"}, &NodeTracker::OnNode,
         [this](absl::Time began) { OnNodesListed(began); });
  Publish();
}

void NodeTracker::Follow(Source& source, Collection collection,
                         void (NodeTracker::*on_object)(const Json&, bool),
                         std::function<void(absl::Time)> on_listed) {
  Watch::Handlers handlers;
  handlers.on_object = std::bind_front(on_object, this);
  handlers.on_listed = [this, &source, on_listed = std::move(on_listed)](absl::Time began) {
    source.listed = true;
    on_listed(began);
    PublishSoon();
  };
  handlers.on_trouble = [this] { PublishSoon(); };
  source.watch.emplace(cluster_.client, std::move(collection), std::move(handlers));
}

void NodeTracker::OnNodesListed(absl::Time began) {
  for (const auto& [name, node] : nodes_) changed_nodes_.insert(name);
  DropUnseen(nodes_, began);
  if (pod_source_.watch) return;
  Follow(pod_source_,
         {kPods.Path(""),
          {{"fieldSelector", "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"}}},
         &NodeTracker::OnPod, [this](absl::Time since) {
           for (auto& [node, pods] : pods_) {
             if (DropUnseen(pods, since) > 0) changed_nodes_.insert(node);
           }
           std::erase_if(pods_, [](const auto& entry) { return entry.second.empty(); });
         });
  Follow(class_source_, {"/apis/scheduling.k8s.io/v1/priorityclasses"},
         &NodeTracker::OnPriorityClass, [this](absl::Time since) { DropUnseen(classes_, since); });
}

void NodeTracker::OnNode(const Json& node, bool deleted) {
  const std::string& name = Text(node, {"metadata", "name"});
  std::optional<internal::v1::Node> facts;
  if (!deleted) facts = ReadNode(node, *cluster_.settings.patch);
  const absl::Time now = cluster_.client.loop().Now();
  if (facts ? !NoteSeen(nodes_, name, now, *std::move(facts)) : nodes_.erase(name) == 0) return;
  changed_nodes_.insert(name);
  PublishSoon();
}

void NodeTracker::OnPod(const Json& pod, bool deleted) {
  const std::string& node = Text(pod, {"spec", "nodeName"});
  const std::string& uid = Text(pod, {"metadata", "uid"});
  auto& pods = pods_[node];
  const bool is_news = deleted ? pods.erase(uid) > 0
                               : NoteSeen(pods, uid, cluster_.client.loop().Now(),
                                          ReadPlacement(pod, cluster_.settings.submitter_id));
  if (pods.empty()) pods_.erase(node);
  if (!is_news) return;
  changed_nodes_.insert(node);
  PublishSoon();
}

void NodeTracker::OnPriorityClass(const Json& priority_class, bool deleted) {
  const std::string& name = Text(priority_class, {"metadata", "name"});
  const int priority = Text(priority_class, {"preemptionPolicy"}) == "Never"
                           ? std::numeric_limits<int>::min()
                           : static_cast<int>(Number(priority_class, {"value"}));
  classes_[name] = {cluster_.client.loop().Now(),
                    {priority, IsTrue(priority_class, {"globalDefault"})}};
  if (deleted) classes_.erase(name);
  PublishSoon();
}

void NodeTracker::PublishSoon() {
  if (publish_timer_) return;
  const absl::Duration delay = kLeastGathering + kGatheringPerNode * nodes_.size();
  publish_timer_ = cluster_.client.loop().After(delay, [this] {
    publish_timer_ = nullptr;
    Publish();
  });
}

void NodeTracker::Publish() {
  internal::v1::Capacity capacity = DescribeCapacity();
  std::vector<internal::v1::Node> changed;
  std::vector<std::string> removed;
  if (capacity.has_nodes()) {
    for (const std::string& name : std::exchange(changed_nodes_, {})) {
      if (nodes_.contains(name)) {
        changed.push_back(DescribeNode(name));
      } else {
        removed.push_back(name);
      }
    }
  }
  cache_.Publish(std::move(capacity), std::move(changed), removed);
}

// Once the nodes are known, an outage of the API server leaves them as they last were.
internal::v1::Capacity NodeTracker::DescribeCapacity() const {
  internal::v1::Capacity capacity;
  capacity.set_has_outside_queues(true);
  if (!node_source_.listed && node_source_.is_settled()) return capacity;
  for (const Source* source : {&node_source_, &pod_source_, &class_source_}) {
    if (source->is_settled()) continue;
    const bool has_trouble = source->watch && !source->watch->trouble().empty();
    capacity.set_trouble(has_trouble ? source->watch->trouble()
                                     : "it has not listed the cluster's nodes and pods yet");
    return capacity;
  }
  capacity.set_has_nodes(true);
  capacity.set_wants_demand(true);
  if (!class_source_.listed) return capacity;
  auto& priorities = *capacity.mutable_priority_classes();
  priorities[""] = 0;
  for (const auto& [name, seen] : classes_) {
    priorities[name] = seen.value.first;
    if (seen.value.second) priorities[""] = seen.value.first;
  }
  // The patch wins over a spec.
  const std::string& forced = Text(*cluster_.settings.patch, {"spec", "priorityClassName"});
  if (!forced.empty()) {
    const int priority = priorities[forced];
    for (auto& entry : priorities) entry.second = priority;
  }
  return capacity;
}

internal::v1::Node NodeTracker::DescribeNode(const std::string& name) const {
  internal::v1::Node node = nodes_.at(name).value;
  const auto pods = pods_.find(name);
  if (pods == pods_.end()) return node;
  std::map<int, Amounts> others;
  for (const auto& [uid, pod] : pods->second) {
    if (pod.value.experiment_id().empty()) {
      others[pod.value.priority()].Add(Amounts::Of(pod.value.resources()));
    } else {
      *node.add_placements() = pod.value;
    }
  }
  for (const auto& [priority, amounts] : others) {
    internal::v1::Placement& placement = *node.add_placements();
    placement.set_priority(priority);
    placement.set_resources(amounts.ToString());
  }
  return node;
}

}  // namespace slipway::submitter::kubernetes

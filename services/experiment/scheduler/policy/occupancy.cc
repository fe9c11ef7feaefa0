#include "services/experiment/scheduler/policy/occupancy.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/spec/node_matching.h"
#include "common/spec/resources.h"
#include "services/experiment/model/demand.h"

namespace slipway::experiment {
namespace {

// A job for which there is room, and which the cluster has not placed after so long, is kept out by
// a rule that is not known here. Its room goes to others.
constexpr absl::Duration kPlacementPatience = absl::Minutes(1);

bool MayUse(const Demand::Role& role, const Amounts& request, const Node& node) {
  const auto is_tolerated = [&](const v1::Toleration& taint) {
    // Many clusters add this toleration to pods that request the device.
    if (absl::StrContains(taint.key(), '/') && request.Names(taint.key())) return true;
    return std::ranges::any_of(role.placement().tolerations(),
                               [&](const v1::Toleration& one) { return Tolerates(one, taint); });
  };
  return CountFitting(request, node.allocatable, 1) == 1 && Selects(role.placement(), node.facts) &&
         std::ranges::all_of(node.facts.taints(), is_tolerated);
}

}  // namespace

Occupancy::Occupancy(const Snapshot& snapshot, absl::Time now) : snapshot_(snapshot) {
  if (!snapshot.capacity.has_nodes()) {
    capacity_ = Amounts::Of(snapshot.capacity.pool());
    bare_.AddNode(capacity_);
  }
  // Another system keeps their queue, so ours cannot wait them out.
  std::set<std::string_view> foreign = {""};
  for (const auto& [name_space, queue] : snapshot.queues) {
    for (const Job* job : queue.holders()) {
      if (IsOutside(*job->shape)) foreign.insert(job->id);
    }
  }
  Layout lasting;
  Layout placed;
  std::unordered_map<std::string_view, std::vector<Spot>> spots;
  for (const auto& [name, node] : snapshot.nodes) {
    if (!snapshot.capacity.has_nodes()) break;
    const int number = static_cast<int>(nodes_.size());
    nodes_.push_back(&node);
    bare_.AddNode(node.allocatable);
    capacity_.Add(node.allocatable);
    for (int index = 0; const internal::v1::Placement& one : node.facts.placements()) {
      (foreign.contains(one.experiment_id()) ? lasting : placed)
          .push_back({number, node.placed[index]});
      outside_.Add(node.placed[index]);
      lowest_priority_ = std::min(lowest_priority_.value_or(one.priority()), one.priority());
      spots[one.experiment_id()].push_back({number, index++});
    }
  }
  reachable_ = bare_;
  reachable_.Take(lasting);
  free_ = reachable_;
  free_.Take(placed);
  for (const auto& [name_space, queue] : snapshot.queues) {
    for (const Job* job : queue.holders()) {
      if (!IsOutside(*job->shape)) AddHolder(*job, spots[job->id], now);
    }
  }
}

void Occupancy::AddHolder(const Job& job, const std::vector<Spot>& spots, absl::Time now) {
  Holder& holder = holders_.emplace_back(&job);
  holder.is_stopping = job.state == QueueEntry::STOPPING;
  std::map<std::string, int> placed_by_role;
  int placed = 0;
  for (const auto& [node, index] : spots) {
    const internal::v1::Placement& placement = nodes_[node]->facts.placements(index);
    if (placement.attempt() != job.attempt) continue;
    holder.layout.push_back({node, nodes_[node]->placed[index]});
    outside_.Add(holder.layout.back().amounts, -1);
    ++placed_by_role[placement.role()];
    ++placed;
  }
  if (placed >= job.shape->total[kReplicaCount] || (job.held_back && placed == 0)) return;

  // The rest have no node yet, or have ended. Their room is the job's until the attempt ends.
  const Need* rest = &NeedOf(*job.shape);
  Need unplaced;
  if (placed > 0) {
    unplaced = *std::exchange(rest, &unplaced);
    for (Need::Part& part : unplaced.parts) {
      part.count = std::max(part.count - placed_by_role[part.role], 0);
    }
  }
  if (!nodes_.empty() && placed == 0 && !job.is_placed && free_.Fit(*rest)) {
    if (now >= job.since + kPlacementPatience) return;
    expiry_ = std::min(expiry_, job.since + kPlacementPatience);
  }
  const Layout promised = free_.Force(*rest);
  free_.Take(promised);
  holder.layout.insert(holder.layout.end(), promised.begin(), promised.end());
}

const Need& Occupancy::NeedOf(const Shape& shape) {
  const auto [entry, is_new] = needs_.try_emplace(&shape);
  if (is_new)
    entry->second = snapshot_.capacity.has_nodes() ? NeedOnNodes(shape) : NeedInPool(shape);
  return entry->second;
}

Need Occupancy::NeedOnNodes(const Shape& shape) const {
  Need need{.total = shape.total};
  for (const Demand::Role& role : shape.demand.roles()) {
    Need::Part& part = need.parts.emplace_back(
        Need::Part{absl::AsciiStrToLower(role.name()), RequestOf(role), role.replicas()});
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (MayUse(role, part.each, *nodes_[node])) part.nodes.push_back(node);
    }
  }
  std::ranges::stable_sort(need.parts, {}, [](const Need::Part& part) {
    return std::tuple(part.nodes.size(), -part.each[kGpu], -part.each[kMemory], -part.each[kCpu]);
  });
  return need;
}

Need Occupancy::NeedInPool(const Shape& shape) const {
  Need need;
  for (const auto& [name, amount] : shape.total) {
    const bool is_shared = name == kCpu && snapshot_.capacity.is_one_machine();
    if (capacity_.Names(name)) {
      need.total.Add(name, is_shared ? std::min(amount, capacity_[name]) : amount);
    }
  }
  need.parts.push_back({.each = need.total, .count = 1, .nodes = {0}});
  return need;
}

bool Occupancy::IsOutside(const Shape& shape) const {
  return shape.demand.names_outside_queue() && snapshot_.capacity.has_outside_queues();
}

std::optional<Room> Occupancy::WithoutLowerPods(const Shape& shape, const Room& room) const {
  const auto& classes = snapshot_.capacity.priority_classes();
  int priority = std::numeric_limits<int>::max();
  for (const Demand::Role& role : shape.demand.roles()) {
    const auto found = classes.find(role.placement().priority_class_name());
    if (found == classes.end()) return std::nullopt;
    priority = std::min(priority, found->second);
  }
  if (!lowest_priority_ || priority <= *lowest_priority_) return std::nullopt;
  Layout lower;
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    for (int index = 0; index < std::ssize(nodes_[node]->placed); ++index) {
      if (nodes_[node]->facts.placements(index).priority() >= priority) continue;
      lower.push_back({node, nodes_[node]->placed[index]});
    }
  }
  Room cleared = room;
  cleared.Give(lower);
  return cleared;
}

}  // namespace slipway::experiment

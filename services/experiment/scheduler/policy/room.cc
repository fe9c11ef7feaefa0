#include "services/experiment/scheduler/policy/room.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace slipway::experiment {
namespace {

Portion PortionOf(const Need::Part& part, int node, int replicas) {
  Portion portion{node};
  portion.amounts.Add(part.each, replicas);
  return portion;
}

}  // namespace

NodeSet NodesOf(const Need& need) {
  NodeSet nodes;
  for (const Need::Part& part : need.parts) {
    for (const int node : part.nodes) {
      if (node >= std::ssize(nodes)) nodes.resize(node + 1);
      nodes[node] = true;
    }
  }
  return nodes;
}

int CountFitting(const Amounts& each, const Amounts& free, int most) {
  double count = most;
  for (const auto& [name, amount] : each) {
    count = std::min(count, std::floor(free[name] / amount));
    if (count < 1) return 0;
  }
  return static_cast<int>(count);
}

void Room::Take(const Layout& layout) {
  for (const Portion& portion : layout) free_[portion.node].Add(portion.amounts, -1);
}

void Room::Give(const Layout& layout) {
  for (const Portion& portion : layout) free_[portion.node].Add(portion.amounts);
}

int Room::Pack(const Need::Part& part, const NodeSet& closed, Layout& layout) const {
  std::map<int, Amounts> beside_other_parts;
  for (const Portion& portion : layout) {
    beside_other_parts.try_emplace(portion.node, free_[portion.node])
        .first->second.Add(portion.amounts, -1);
  }
  int left = part.count;
  for (const int node : part.nodes) {
    if (left == 0) break;
    if (node < std::ssize(closed) && closed[node]) continue;
    const auto used = beside_other_parts.find(node);
    const int count = CountFitting(
        part.each, used == beside_other_parts.end() ? free_[node] : used->second, left);
    if (count > 0) layout.push_back(PortionOf(part, node, count));
    left -= count;
  }
  return left;
}

std::optional<Layout> Room::Fit(const Need& need, const NodeSet& closed) const {
  Layout layout;
  for (const Need::Part& part : need.parts) {
    if (Pack(part, closed, layout) > 0) return std::nullopt;
  }
  return layout;
}

Layout Room::Force(const Need& need) const {
  Layout layout;
  for (const Need::Part& part : need.parts) {
    const int left = Pack(part, {}, layout);
    const int nodes = static_cast<int>(part.nodes.size());
    for (int index = 0; index < std::min(left, nodes); ++index) {
      layout.push_back(PortionOf(part, part.nodes[index], (left - index + nodes - 1) / nodes));
    }
  }
  return layout;
}

Amounts Room::Lacking(const Need& need) const {
  if (Fit(need)) return {};
  Amounts lacking;
  for (const auto& [name, total] : need.total) {
    Need alone;
    for (const Need::Part& part : need.parts) {
      if (!part.each.Names(name)) continue;
      Need::Part& cut =
          alone.parts.emplace_back(Need::Part{.count = part.count, .nodes = part.nodes});
      cut.each.Add(name, part.each[name]);
    }
    if (!Fit(alone)) lacking.Add(name, total);
  }
  if (!lacking.empty() && lacking != need.total) return lacking;
  // No one resource is to blame, or all are. The count of replicas is not worth naming beside
  // others.
  lacking = {};
  for (const auto& [name, total] : need.total) {
    if (name != kReplicaCount) lacking.Add(name, total);
  }
  return lacking.empty() ? need.total : lacking;
}

Amounts Room::FreeFor(const Need& need) const {
  Amounts free;
  const NodeSet usable = NodesOf(need);
  for (size_t node = 0; node < usable.size(); ++node) {
    if (usable[node]) free.Add(free_[node].Select(need.total));
  }
  return free.Select(need.total);
}

}  // namespace slipway::experiment

#include "common/yaml/tree_builder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace slipway::yaml {
namespace {

size_t Height(const Node& node) {
  size_t below = 0;
  for (const Node& child : node.children) below = std::max(below, Height(child));
  return below + (node.is_list() || node.is_map() ? 1 : 0);
}

std::string TooDeep(const ReadLimits& limits) {
  return absl::StrCat(limits.subject, " is nested too deeply; the limit is ", limits.depth,
                      " levels");
}

// A mapping's own keys win over merged ones, wherever `<<` stands.
void Merge(std::vector<Node> sources, Node& map) {
  std::set<std::string> taken;
  size_t noted = 0;
  for (Node& source : sources) {
    for (; noted < map.children.size(); ++noted) taken.insert(map.children[noted].key);
    for (Node& entry : source.children) {
      if (!taken.contains(entry.key)) map.children.push_back(std::move(entry));
    }
  }
}

}  // namespace

bool TreeBuilder::Add(Node node, const std::string& anchor, bool is_merge_key) {
  const bool is_key = !open_.empty() && open_.back().node.is_map() && !open_.back().key;
  if (!is_key) {
    if (node.is_null()) node.text.clear();
    if (!Charge(node, node.place)) return false;
  }
  return Attach(std::move(node), anchor, is_merge_key);
}

bool TreeBuilder::AddAlias(const std::string& anchor, TextPosition place) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    return Fail(
        "this alias names no anchor that ends before it; if the * is part of a value, put the "
        "value in quotes",
        place);
  }
  if (open_.size() + Height(found->second) > limits_.depth) return Fail(TooDeep(limits_), place);
  if (!Charge(found->second, place)) return false;
  Node copy = found->second;
  copy.place = place;
  return Attach(std::move(copy), "", false);
}

bool TreeBuilder::Open(Node::Kind kind, TextPosition place, const std::string& anchor) {
  if (open_.size() == limits_.depth) return Fail(TooDeep(limits_), place);
  open_.push_back({.node = {.kind = kind, .place = place}, .anchor = anchor});
  return Charge(open_.back().node, place);
}

bool TreeBuilder::Close() {
  Collection closed = std::move(open_.back());
  open_.pop_back();
  Merge(std::move(closed.merged), closed.node);
  return Attach(std::move(closed.node), closed.anchor, false);
}

bool TreeBuilder::Fail(std::string description, TextPosition place) {
  parsed_.error = {std::move(description), place};
  return false;
}

bool TreeBuilder::Charge(const Node& node, TextPosition place) {
  bytes_ += node.key.size() + node.text.size();
  if (++values_ > limits_.values || bytes_ > limits_.bytes) {
    return Fail(
        absl::StrCat(limits_.subject, " is too large with its aliases expanded; the limit is ",
                     limits_.values, " values and ", limits_.bytes >> 20, " MiB"),
        place);
  }
  return std::ranges::all_of(node.children,
                             [&](const Node& child) { return Charge(child, place); });
}

bool TreeBuilder::Attach(Node node, const std::string& anchor, bool is_merge_key) {
  if (!anchor.empty()) {
    if (!Charge(node, node.place)) return false;
    anchors_[anchor] = node;
    node.anchored = true;
  }
  if (open_.empty()) {
    anchors_.clear();
    if (!node.is_null()) parsed_.documents.push_back(std::move(node));
    return true;
  }
  Collection& parent = open_.back();
  if (parent.node.is_map() && !parent.key) {
    if (node.is_list() || node.is_map()) {
      return Fail(absl::StrCat("this key is ", KindWords(node),
                               "; if a value starts with { or [, put it in quotes"),
                  node.place);
    }
    parent.key = std::move(node);
    parent.key_is_merge = is_merge_key;
    return true;
  }
  if (std::optional<Node> key = std::exchange(parent.key, std::nullopt)) {
    if (parent.key_is_merge) return AddMerge(parent, std::move(node));
    node.key = std::move(key->text);
    node.place = key->place;
  }
  parent.node.children.push_back(std::move(node));
  return true;
}

bool TreeBuilder::AddMerge(Collection& map, Node source) {
  if (source.is_map()) {
    map.merged.push_back(std::move(source));
    return true;
  }
  if (!source.is_list() || !std::ranges::all_of(source.children, &Node::is_map)) {
    return Fail("the merge key << takes a mapping or a list of mappings, such as <<: *defaults",
                source.place);
  }
  for (Node& item : source.children) map.merged.push_back(std::move(item));
  return true;
}

}  // namespace slipway::yaml

#include "common/yaml/node.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"

namespace slipway::yaml {

bool Node::IsBlank() const { return text.empty() && std::ranges::all_of(children, &Node::IsBlank); }

std::optional<bool> Node::AsBool() const {
  constexpr std::array<std::pair<absl::string_view, absl::string_view>, 4> kWords = {
      {{"true", "false"}, {"yes", "no"}, {"on", "off"}, {"y", "n"}}};
  for (const auto& [yes, no] : kWords) {
    if (absl::EqualsIgnoreCase(text, yes)) return true;
    if (absl::EqualsIgnoreCase(text, no)) return false;
  }
  return std::nullopt;
}

const Node* Node::Find(absl::string_view name) const {
  if (!is_map()) return nullptr;
  for (const Node& child : children) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

Node* Node::Find(absl::string_view name) {
  return const_cast<Node*>(std::as_const(*this).Find(name));
}

std::optional<Node> Node::Take(absl::string_view name) {
  Node* found = Find(name);
  if (found == nullptr) return std::nullopt;
  Node taken = std::move(*found);
  children.erase(children.begin() + (found - children.data()));
  return taken;
}

Node& Node::Put(absl::string_view name, Node value) {
  kind = Kind::kMap;
  value.key = std::string(name);
  if (Node* found = Find(name)) return *found = std::move(value);
  return children.emplace_back(std::move(value));
}

absl::string_view KindWords(const Node& node) {
  if (node.is_list()) return "a list";
  if (node.is_map()) return "a mapping";
  return node.is_scalar() ? "a single value" : "null";
}

}  // namespace slipway::yaml

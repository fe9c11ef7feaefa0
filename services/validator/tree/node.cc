#include "services/validator/tree/node.h"

#include <algorithm>
#include <utility>

namespace slipway::validator {

bool Node::IsBlank() const { return text.empty() && std::ranges::all_of(children, &Node::IsBlank); }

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

}  // namespace slipway::validator

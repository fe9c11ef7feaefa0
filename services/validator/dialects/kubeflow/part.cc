#include "services/validator/dialects/kubeflow/part.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator::kubeflow {
namespace {

bool SaysNothing(const Node& node) { return !node.is_scalar() && node.children.empty(); }

}  // namespace

Part::Part(Node node, std::string path, Report& report)
    : node_(std::move(node)), path_(std::move(path)), report_(report) {
  if (node_.is_null() || (node_.is_map() && node_.children.size() <= kMaxManifestEntries)) return;
  report_.Refuse(path_,
                 node_.is_map()
                     ? OverLimit(node_.children.size(), "entries", kMaxManifestEntries)
                     : absl::StrCat("is ", KindWords(node_), "; write a mapping of fields"),
                 node_.place);
  node_ = {.place = node_.place};
}

Part::Part(Part&& other) noexcept
    : node_(std::exchange(other.node_, {})), path_(other.path_), report_(other.report_) {}

Part::~Part() {
  for (const Node& entry : node_.children) {
    if (SaysNothing(entry)) continue;
    report_.Refuse(Path(path_, entry.key),
                   "is not a field that Slipway can honour; check its spelling, or remove it",
                   entry.place);
  }
}

std::optional<Node> Part::Take(absl::string_view key) {
  std::optional<Node> entry = node_.Take(key);
  if (entry && SaysNothing(*entry)) entry.reset();
  return entry;
}

std::string Part::TakeText(absl::string_view key) {
  const std::optional<Node> entry = Take(key);
  if (entry && !entry->is_scalar()) {
    report_.Refuse(Path(path_, key),
                   absl::StrCat("is ", KindWords(*entry), "; write a single value"), entry->place);
  }
  return entry ? entry->text : "";
}

Part Part::Child(absl::string_view key) {
  return {Take(key).value_or(Node{.place = node_.place}), Path(path_, key), report_};
}

std::vector<Part> Part::Items(absl::string_view key) {
  std::vector<Part> items;
  std::optional<Node> list = Take(key);
  if (!list) return items;
  if (!list->is_list()) {
    report_.Refuse(Path(path_, key), absl::StrCat("is ", KindWords(*list), "; write a list"),
                   list->place);
    return items;
  }
  if (list->children.size() > kMaxManifestEntries) {
    report_.Refuse(Path(path_, key),
                   OverLimit(list->children.size(), "entries", kMaxManifestEntries), list->place);
    return items;
  }
  for (Node& item : list->children) {
    items.emplace_back(std::move(item), Path(Path(path_, key), static_cast<int>(items.size())),
                       report_);
  }
  return items;
}

void Part::Remark(absl::string_view key, absl::string_view words) {
  if (const auto entry = Take(key))
    report_.Warn(Path(path_, key), std::string(words), entry->place);
}

void Part::Refuse(absl::string_view key, absl::string_view words) {
  if (const auto entry = Take(key))
    report_.Refuse(Path(path_, key), std::string(words), entry->place);
}

void Part::Expect(absl::string_view key, absl::string_view value, absl::string_view words) {
  if (absl::EqualsIgnoreCase(Peek(key), value)) node_.Take(key);
  Refuse(key, words);
}

void Part::Ignore(std::initializer_list<absl::string_view> keys) {
  for (const absl::string_view key : keys) node_.Take(key);
}

void Part::Move(absl::string_view key, Node& to, absl::string_view new_key) {
  if (std::optional<Node> entry = Take(key))
    to.Put(new_key.empty() ? key : new_key, *std::move(entry));
}

absl::string_view Part::Peek(absl::string_view key) const {
  const Node* entry = node_.Find(key);
  return entry != nullptr ? entry->text : absl::string_view();
}

std::vector<std::string> Part::Keys() const {
  std::vector<std::string> keys;
  keys.reserve(node_.children.size());
  for (const Node& entry : node_.children) keys.push_back(entry.key);
  return keys;
}

const Node* Under(const Node* node, std::initializer_list<absl::string_view> keys) {
  for (const absl::string_view key : keys) node = node != nullptr ? node->Find(key) : nullptr;
  return node;
}

Node& Section(Node& map, absl::string_view key) {
  Node* found = map.Find(key);
  return found != nullptr ? *found : map.Put(key, {.kind = Node::Kind::kMap, .place = map.place});
}

}  // namespace slipway::validator::kubeflow

// The other ways to give a task's resources, all turned into the string.
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/quantity.h"
#include "services/validator/dialects/dialects.h"
#include "services/validator/tree/limits.h"
#include "services/validator/tree/resource_list.h"

namespace slipway::validator {
namespace {

bool IsSameQuantity(const std::string& first, const std::string& second) {
  const absl::StatusOr<int64_t> millis = ParseQuantityMillis(first);
  return first == second || (millis.ok() && millis == ParseQuantityMillis(second));
}

// Whether an entry can be written as one "name=quantity".
bool CheckEntry(const Node& entry, const std::string& path, Report& report) {
  if (!entry.is_scalar()) {
    report.Refuse(path,
                  absl::StrCat("is ", KindWords(entry),
                               "; give each resource one quantity, such as {cpu: 2, memory: 4Gi}"),
                  entry.place);
    return false;
  }
  if (absl::StrCat(entry.key, entry.text).find_first_of(",=") != std::string::npos) {
    report.Refuse(path,
                  absl::StrCat("is ", Quote(entry.text), "; write one quantity, such as 1.5Gi"),
                  entry.place);
    return false;
  }
  return true;
}

ResourceList FromMapping(const Node& map, const std::string& path, Report& report) {
  ResourceList list("");
  if (map.children.size() > kMaxResources) {
    report.Refuse(path, OverLimit(map.children.size(), "resources", kMaxResources), map.place);
    return list;
  }
  for (const Node& entry : map.children) {
    if (!entry.is_null() && CheckEntry(entry, Path(path, entry.key), report)) {
      list.Add(entry.key, entry.text);
    }
  }
  return list;
}

// Submarine derives `resourceMap` from `resources`, so it is stale in a fetched spec that was
// then edited.
void ReadResourceMap(const Node& map, const std::string& path, ResourceList& list, Report& report) {
  if (!map.is_map()) {
    report.Refuse(path, absl::StrCat("is ", KindWords(map), "; write a mapping, or remove it"),
                  map.place);
    return;
  }
  ResourceList derived = FromMapping(map, path, report);
  if (list.items().empty()) {
    list = std::move(derived);
    return;
  }
  for (const auto& [name, quantity] : derived.items()) {
    if (!IsSameQuantity(*quantity, list.Find(name).value_or("0"))) {
      report.Warn(path,
                  absl::StrCat("differs from resources in ", Quote(name), ", and is not used"),
                  map.place);
    }
  }
}

}  // namespace

void TranslateTaskResources(Node& task, const std::string& path, Report& report) {
  std::vector<Node> others;
  for (const char* key : {"resourceMap", "cpu", "memory", "gpu"}) {
    if (std::optional<Node> entry = TakeIfSet(task, key)) others.push_back(*std::move(entry));
  }
  const Node* given = task.Find("resources");
  const bool is_mapping = given != nullptr && given->is_map();
  if ((others.empty() && !is_mapping) || (given != nullptr && given->is_list())) return;

  ResourceList list = is_mapping ? FromMapping(*given, Path(path, "resources"), report)
                                 : ResourceList(given != nullptr ? given->text : "");
  for (const Node& entry : others) {
    const std::string entry_path = Path(path, entry.key);
    if (entry.key == "resourceMap") {
      ReadResourceMap(entry, entry_path, list, report);
    } else if (CheckEntry(entry, entry_path, report)) {
      const std::optional<std::string> present = list.Find(entry.key);
      if (!present) {
        list.Add(entry.key, entry.text);
      } else if (!IsSameQuantity(*present, entry.text)) {
        report.Refuse(entry_path,
                      absl::StrCat("is ", Quote(entry.text), ", but resources has ",
                                   Quote(*present), "; keep one"),
                      entry.place);
      }
    }
  }
  Node resources = Node::Scalar(list.ToString());
  resources.place = given != nullptr ? given->place : others.front().place;
  task.Put("resources", std::move(resources));
}

}  // namespace slipway::validator

#include <google/protobuf/descriptor.h>

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "services/validator/tree/schema.h"

namespace slipway::validator {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// What other tools call a field.
constexpr std::array<std::pair<absl::string_view, absl::string_view>, 9> kSynonyms = {{
    {"metadata", "meta"},
    {"roles", "spec"},
    {"tasks", "spec"},
    {"arguments", "args"},
    {"entrypoint", "cmd"},
    {"count", "replicas"},
    {"retries", "backoffLimit"},
    {"maxRetries", "backoffLimit"},
    {"timeout", "activeDeadlineSeconds"},
}};

// The part of a spec that has a field of this name, for one that is indented wrongly.
std::string HomeOf(const Descriptor& type, absl::string_view name) {
  const Descriptor* spec = type.file()->FindMessageTypeByName("ExperimentSpec");
  if (spec == nullptr) return "";  // A template or an environment.
  const Descriptor& root = *spec;
  if (FindField(root, name) != nullptr) return "at the top level";
  std::vector<std::string> homes;
  for (int i = 0; i < root.field_count(); ++i) {
    const FieldDescriptor& field = *root.field(i);
    const Descriptor* part =
        (field.is_map() ? *field.message_type()->map_value() : field).message_type();
    if (part != nullptr && FindField(*part, name) != nullptr) {
      homes.push_back(field.json_name() + (field.is_map() ? ".<role>" : ""));
    }
  }
  if (homes.empty()) return "";
  return "under " + OneOf(std::vector<absl::string_view>(homes.begin(), homes.end()));
}

}  // namespace

const FieldDescriptor* FindField(const Descriptor& type, absl::string_view name) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->json_name() == name || type.field(i)->name() == name) return type.field(i);
  }
  return nullptr;
}

UnknownField DescribeUnknownField(const Descriptor& type, absl::string_view name) {
  if (const std::string home = HomeOf(type, name); !home.empty()) {
    return {"is not a field here; it belongs " + home};
  }
  for (const auto& [synonym, field] : kSynonyms) {
    if (name == synonym && FindField(type, field) != nullptr) name = field;
  }
  std::vector<absl::string_view> names;
  names.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names.emplace_back(type.field(i)->json_name());
  return {"is not a field; " + Suggest(name, names),
          std::string(Nearest(name, names).value_or(""))};
}

void RemoveRepeatedKeys(Node& node, const std::string& path, Report& report) {
  std::map<std::string, TextPosition> seen;
  std::vector<Node> kept;
  for (Node& child : node.children) {
    const std::string child_path =
        node.is_map() ? Path(path, child.key) : Path(path, static_cast<int>(kept.size()));
    if (const auto [first, is_new] = seen.emplace(child.key, child.place);
        node.is_map() && !is_new) {
      report.Refuse(
          child_path,
          absl::StrCat("is given twice, first on line ", first->second.line, "; keep one"),
          child.place);
      continue;
    }
    RemoveRepeatedKeys(child, child_path, report);
    kept.push_back(std::move(child));
  }
  node.children = std::move(kept);
}

}  // namespace slipway::validator

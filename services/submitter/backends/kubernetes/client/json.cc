#include "services/submitter/backends/kubernetes/client/json.h"

#include <nlohmann/json.hpp>

#include "common/base/status_macros.h"
#include "common/yaml/yaml.h"

namespace slipway::submitter::kubernetes {
namespace {

const Json& Null() {
  static const Json kNull;
  return kNull;
}

Json FromScalar(const YAML::Node& node) {
  if (node.Tag() != "?") return node.Scalar();
  if (bool flag = false; YAML::convert<bool>::decode(node, flag)) return flag;
  if (int64_t whole = 0; YAML::convert<int64_t>::decode(node, whole)) return whole;
  if (double real = 0; YAML::convert<double>::decode(node, real)) return real;
  return node.Scalar();
}

Json FromYaml(const YAML::Node& node) {
  if (node.IsScalar()) return FromScalar(node);
  if (node.IsSequence()) {
    Json list = Json::array();
    for (const YAML::Node& item : node) list.push_back(FromYaml(item));
    return list;
  }
  if (!node.IsMap()) return nullptr;
  Json object = Json::object();
  for (const auto& entry : node) object[entry.first.Scalar()] = FromYaml(entry.second);
  return object;
}

}  // namespace

const Json& Field(const Json& object, JsonPath path) {
  const Json* value = &object;
  for (const char* key : path) {
    const auto found = value->find(key);
    if (found == value->end()) return Null();
    value = &*found;
  }
  return *value;
}

const std::string& Text(const Json& object, JsonPath path) {
  static const std::string kEmpty;
  const Json& value = Field(object, path);
  return value.is_string() ? value.get_ref<const std::string&>() : kEmpty;
}

int64_t Number(const Json& object, JsonPath path) {
  const Json& value = Field(object, path);
  return value.is_number_integer() ? value.get<int64_t>() : 0;
}

bool IsTrue(const Json& object, JsonPath path) { return Field(object, path) == true; }

absl::Time TimeAt(const Json& object, JsonPath path) {
  absl::Time time;
  const bool parsed = absl::ParseTime(absl::RFC3339_full, Text(object, path), &time, nullptr);
  // A container that never ran has its times at the epoch.
  return parsed && time > absl::UnixEpoch() ? time : absl::InfinitePast();
}

const Json& Condition(const Json& object, absl::string_view type, absl::string_view status) {
  for (const Json& condition : Field(object, {"status", "conditions"})) {
    if (Text(condition, {"type"}) == type && Text(condition, {"status"}) == status) {
      return condition;
    }
  }
  return Null();
}

Json ParseJson(absl::string_view text) {
  Json value = Json::parse(text.begin(), text.end(), nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded()) return nullptr;
  return value;
}

std::string Serialize(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

absl::StatusOr<Json> ParseYaml(const std::string& text) {
  ASSIGN_OR_RETURN(const YAML::Node root, LoadYaml(text));
  return FromYaml(root);
}

}  // namespace slipway::submitter::kubernetes

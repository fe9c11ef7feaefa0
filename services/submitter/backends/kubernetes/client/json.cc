#include "services/submitter/backends/kubernetes/client/json.h"

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/numbers.h"
#include "common/base/status_macros.h"
#include "common/yaml/parse.h"

namespace slipway::submitter::kubernetes {
namespace {

const Json& Null() {
  static const Json kNull;
  return kNull;
}

Json FromScalar(const yaml::Node& node) {
  if (node.quoted) return node.text;
  if (const std::optional<bool> flag = node.AsBool()) return *flag;
  // As in Kubernetes, 0440 is octal and 0x10 is hexadecimal.
  std::istringstream digits(node.text);
  if (int64_t whole = 0; digits >> std::setbase(0) >> whole && digits.eof()) return whole;
  if (double real = 0; absl::SimpleAtod(node.text, &real) && std::isfinite(real)) return real;
  return node.text;
}

Json FromYaml(const yaml::Node& node) {
  if (node.is_scalar()) return FromScalar(node);
  if (node.is_null()) return nullptr;
  Json json = node.is_map() ? Json::object() : Json::array();
  for (const yaml::Node& child : node.children) {
    (node.is_map() ? json[child.key] : json.emplace_back()) = FromYaml(child);
  }
  return json;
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
  ASSIGN_OR_RETURN(const yaml::Node root, yaml::Load(text));
  return FromYaml(root);
}

}  // namespace slipway::submitter::kubernetes

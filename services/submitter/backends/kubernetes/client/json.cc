#include "services/submitter/backends/kubernetes/client/json.h"

#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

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

// `budget` counts nodes, because aliases can make a short text endless.
Json FromYaml(const YAML::Node& node, int depth, int& budget) {
  constexpr int kMaxDepth = 64;
  if (depth > kMaxDepth || --budget < 0) throw YAML::Exception(node.Mark(), "it is too large");
  if (node.IsScalar()) return FromScalar(node);
  if (node.IsSequence()) {
    Json list = Json::array();
    for (const YAML::Node& item : node) list.push_back(FromYaml(item, depth + 1, budget));
    return list;
  }
  if (!node.IsMap()) return nullptr;
  Json object = Json::object();
  for (const auto& entry : node) {
    const std::string& key = entry.first.Scalar();
    if (object.contains(key)) throw YAML::Exception(entry.first.Mark(), key + " is set twice");
    object[key] = FromYaml(entry.second, depth + 1, budget);
  }
  return object;
}

void EmitText(const std::string& text, YAML::Emitter& out) {
  bool flag = false;
  const bool plain = !text.empty() && absl::ascii_isalpha(text.front()) &&
                     !YAML::convert<bool>::decode(YAML::Node(text), flag);
  // A literal block keeps one line feed at its end, and no control characters.
  const bool block = absl::EndsWith(text, "\n") && !absl::EndsWith(text, "\n\n") &&
                     !absl::ascii_isspace(text.front()) &&
                     std::ranges::all_of(text, [](char character) {
                       return character == '\n' || absl::ascii_isprint(character);
                     });
  if (block) {
    out << YAML::Literal << text.substr(0, text.size() - 1);
  } else if (plain) {
    out << text;
  } else {
    out << YAML::DoubleQuoted << text;
  }
}

void Emit(const Json& value, YAML::Emitter& out) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& entry : value.items()) {
      EmitText(entry.key(), out);
      Emit(entry.value(), out);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : value) Emit(item, out);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    EmitText(value.get_ref<const std::string&>(), out);
  } else {
    out << value.dump();
  }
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
  try {
    int budget = 1'000'000;
    return FromYaml(YAML::Load(text), 0, budget);
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

std::string ToYaml(const Json& value) {
  YAML::Emitter out;
  Emit(value, out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace slipway::submitter::kubernetes

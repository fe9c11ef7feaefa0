#include "common/yaml/emit.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

// Whether every YAML reader takes `text`, unquoted, for this same string. yaml-cpp would leave
// "1" and "no" unquoted.
bool IsPlain(const std::string& text) {
  constexpr std::array kKeywords = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const auto is_safe = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(" _-./=,", c);
  };
  return !text.empty() && absl::ascii_isalpha(text.front()) && text.back() != ' ' &&
         std::ranges::all_of(text, is_safe) &&
         std::ranges::count(kKeywords, absl::AsciiStrToLower(text)) == 0;
}

void EmitString(const std::string& text, YAML::Emitter& yaml) {
  if (!IsPlain(text)) yaml << YAML::DoubleQuoted;
  yaml << text;
}

// A literal block keeps one line feed at its end, and no control characters.
bool FitsBlock(const std::string& text) {
  const auto is_kept = [](char c) { return c == '\n' || absl::ascii_isprint(c); };
  return text.ends_with("\n") && !text.ends_with("\n\n") && !absl::ascii_isspace(text.front()) &&
         std::ranges::all_of(text, is_kept);
}

void Emit(const nlohmann::ordered_json& json, YAML::Emitter& yaml) {
  if (json.is_structured() && json.empty()) yaml << YAML::Flow;
  if (json.is_object()) {
    yaml << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      EmitString(key, yaml);
      Emit(value, yaml);
    }
    yaml << YAML::EndMap;
  } else if (json.is_array()) {
    yaml << YAML::BeginSeq;
    for (const nlohmann::ordered_json& item : json) Emit(item, yaml);
    yaml << YAML::EndSeq;
  } else if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    if (!FitsBlock(text)) return EmitString(text, yaml);
    yaml << YAML::Literal << text.substr(0, text.size() - 1);
  } else {
    yaml << json.dump();
  }
}

void EmitFlow(const yaml::Node& node, YAML::Emitter& yaml) {
  if (node.is_null()) {
    yaml << YAML::Null;
  } else if (node.is_scalar()) {
    // Unescaped, DEL would be refused, and U+2028 read as a line break.
    if (node.quoted) yaml << YAML::EscapeNonAscii << YAML::DoubleQuoted;
    yaml << node.text;
  } else {
    yaml << YAML::Flow << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
    for (const yaml::Node& child : node.children) {
      if (node.is_map()) EmitString(child.key, yaml);
      EmitFlow(child, yaml);
    }
    yaml << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
  }
}

}  // namespace

std::string ToFlowYaml(const yaml::Node& node) {
  YAML::Emitter yaml;
  EmitFlow(node, yaml);
  return yaml.c_str();
}

std::string ToYaml(const nlohmann::ordered_json& value) {
  YAML::Emitter yaml;
  Emit(value, yaml);
  return absl::StrCat(yaml.c_str(), "\n");
}

}  // namespace slipway

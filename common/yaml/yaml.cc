#include "common/yaml/yaml.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace slipway {
namespace {

// Walks the document as its readers will, aliases included. `budget` counts nodes and bytes.
void CheckExpansion(const YAML::Node& node, int depth, int64_t& budget) {
  constexpr int kMaxDepth = 64;
  budget -= 1 + std::ssize(node.Scalar());
  if (depth > kMaxDepth || budget < 0) {
    throw YAML::Exception(node.Mark(), "it is too deep, or its aliases make it too large");
  }
  std::set<std::string> keys;
  for (const auto& entry : node) {
    if (node.IsSequence()) {
      CheckExpansion(entry, depth + 1, budget);
      continue;
    }
    if (!keys.insert(entry.first.Scalar()).second) {
      throw YAML::Exception(entry.first.Mark(),
                            absl::StrCat(Abridge(entry.first.Scalar(), 80), ": is set twice"));
    }
    CheckExpansion(entry.first, depth + 1, budget);
    CheckExpansion(entry.second, depth + 1, budget);
  }
}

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

}  // namespace

absl::StatusOr<YAML::Node> LoadYaml(const std::string& text) {
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    const auto has_content = [](const YAML::Node& document) { return !document.IsNull(); };
    const auto first = std::ranges::find_if(documents, has_content);
    if (first == documents.end()) return YAML::Node();
    const auto second = std::find_if(first + 1, documents.end(), has_content);
    if (second != documents.end()) throw YAML::Exception(second->Mark(), "write one YAML document");
    // Without aliases, a document is never twice as large as its text.
    int64_t budget = 2 * std::ssize(text) + (1 << 20);
    CheckExpansion(*first, 0, budget);
    return *first;
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", error.mark.line + 1, ": ", ToUtf8(error.msg)));
  }
}

std::string ToYaml(const nlohmann::ordered_json& value) {
  YAML::Emitter yaml;
  Emit(value, yaml);
  return absl::StrCat(yaml.c_str(), "\n");
}

}  // namespace slipway

#pragma once

#include <yaml-cpp/yaml.h>

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"

namespace slipway {

// Reads one document. It refuses a repeated key, a second document, and aliases that would make a
// short text huge or endless, so a caller may walk the result with no guards of its own. An error
// begins with its line.
absl::StatusOr<YAML::Node> LoadYaml(const std::string& text);

// One document with no "---", which ends in a line feed. Every reader takes a string in it for a
// string, be it "1" or "no".
std::string ToYaml(const nlohmann::ordered_json& value);

}  // namespace slipway

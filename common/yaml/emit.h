#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "common/yaml/node.h"

namespace slipway {

// One document with no "---", which ends in a line feed. Every reader takes a string in it for a
// string, be it "1" or "no".
std::string ToYaml(const nlohmann::ordered_json& value);

// What yaml::Load reads as `node`, on one line.
std::string ToFlowYaml(const yaml::Node& node);

}  // namespace slipway

#pragma once

#include <string>
#include <vector>

// The values of overrides.
namespace slipway::cli {

// `text` is UTF-8.
std::string QuotedInYaml(const std::string& text);
std::string ListInYaml(const std::vector<std::string>& texts);

}  // namespace slipway::cli

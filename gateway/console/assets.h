#pragma once

#include <string_view>
#include <vector>

namespace slipway::gateway::console {

// One file of the console, held in the executable.
struct Asset {
  const char* path;
  const char* content_type;
  std::string_view body;
};

// Defined in the source file that bundle.js writes.
std::vector<Asset> Assets();

}  // namespace slipway::gateway::console

#pragma once

#include <cstdio>
#include <cstdlib>

namespace slipway {

// Ends the process, as libFuzzer expects, unless the property holds.
inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

}  // namespace slipway

#pragma once

#include <zlib.h>

#include <cstdint>

#include "absl/strings/string_view.h"

namespace slipway {

// The same in every process and release, unlike std::hash and absl::Hash. Not for security.
inline uint32_t StableHash(absl::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace slipway

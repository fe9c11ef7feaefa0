#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/strings/string_view.h"

// What holds for every snapshot of code: see snapshot_service.proto.
namespace slipway {

// It travels in one message.
inline constexpr int64_t kMaxSnapshotBytes = 15 << 20;
inline constexpr int64_t kMaxUnpackedSnapshotBytes = 256 << 20;
inline constexpr int kMaxSnapshotEntries = 50'000;

inline bool IsSnapshotId(absl::string_view text) {
  const auto is_digit = [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); };
  return text.size() == 64 && std::ranges::all_of(text, is_digit);
}

}  // namespace slipway

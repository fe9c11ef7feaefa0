#include "common/base/request_id.h"

#include <algorithm>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace slipway {

std::string RequestIdFrom(absl::string_view given) {
  constexpr size_t kMaxBytes = 128;
  if (!given.empty() && given.size() <= kMaxBytes &&
      std::ranges::all_of(given, absl::ascii_isgraph)) {
    return std::string(given);
  }
  // An id need not be secret, and RandomName would cost each call many system calls.
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return absl::StrCat(absl::Hex(generator(), absl::kZeroPad16));
}

}  // namespace slipway

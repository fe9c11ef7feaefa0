#include "common/spec/resources.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/spec/quantity.h"

namespace slipway {

absl::StatusOr<Resources> Resources::Parse(absl::string_view text) {
  Resources resources;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    std::pair<std::string, std::string> entry = absl::StrSplit(item, absl::MaxSplits('=', 1));
    if (const auto millis = ParseQuantityMillis(entry.second); !millis.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("\"", item, "\" ", millis.status().message()));
    }
    resources.quantities_.insert(std::move(entry));
  }
  return resources;
}

int64_t Resources::cpu_millis() const { return Millis(kCpu); }

int64_t Resources::memory_bytes() const { return (Millis(kMemory) + 999) / 1000; }

int64_t Resources::gpus() const { return (Millis(kGpu) + 999) / 1000; }

int64_t Resources::extended() const {
  int64_t count = 0;
  for (const auto& [name, quantity] : quantities_) {
    if (absl::StrContains(name, '/')) count += Millis(name) / 1000;
  }
  return count;
}

void Resources::set_memory_bytes(int64_t bytes) { quantities_[kMemory] = FormatBytes(bytes); }

std::string Resources::ToString() const {
  return absl::StrJoin(quantities_, ",", absl::PairFormatter("="));
}

int64_t Resources::Millis(const std::string& name) const {
  const auto found = quantities_.find(name);
  return found == quantities_.end() ? 0 : ParseQuantityMillis(found->second).value_or(0);
}

}  // namespace slipway

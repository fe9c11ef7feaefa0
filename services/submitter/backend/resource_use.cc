#include "services/submitter/backend/resource_use.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace slipway::submitter {

v1::ResourceUse ReadResourceUse(absl::string_view text) {
  // The job may have written the text, and sums must not overflow.
  constexpr int64_t kLargest = int64_t{1} << 56;
  v1::ResourceUse use;
  int gpus = 0;
  for (const absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(" \n"))) {
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(word, '=');
    const absl::string_view name = parts.first;
    int64_t number = 0;
    if (!absl::SimpleAtoi(parts.second, &number) || number < 0 || number > kLargest) continue;
    const auto real = static_cast<double>(number);
    if (name == "cpu_micros") use.set_cpu_seconds(real / 1e6);
    if (name == "cpu_millicores") use.set_cpu_cores(real / 1e3);
    if (name == "memory") use.set_memory_bytes(number);
    if (name == "peak") use.set_peak_memory_bytes(number);
    if (name == "gpu_memory") {
      use.set_gpu_memory_bytes(std::min(use.gpu_memory_bytes() + number, kLargest));
    }
    if (name == "gpu_percent") {
      ++gpus;
      use.set_gpu_percent(use.gpu_percent() + (real - use.gpu_percent()) / gpus);
    }
  }
  if (use.memory_bytes() > use.peak_memory_bytes()) use.set_peak_memory_bytes(use.memory_bytes());
  return use;
}

void UseTotals::Add(const v1::ResourceUse& sample) {
  if (sample.has_cpu_seconds()) {
    most_.set_cpu_seconds(std::max(most_.cpu_seconds(), sample.cpu_seconds()));
  }
  if (sample.has_peak_memory_bytes()) {
    most_.set_peak_memory_bytes(std::max(most_.peak_memory_bytes(), sample.peak_memory_bytes()));
  }
  if (sample.has_gpu_memory_bytes()) {
    most_.set_gpu_memory_bytes(std::max(most_.gpu_memory_bytes(), sample.gpu_memory_bytes()));
  }
  if (!sample.has_gpu_percent()) return;
  gpu_percent_sum_ += sample.gpu_percent();
  ++gpu_samples_;
}

v1::ResourceUse UseTotals::Get() const {
  v1::ResourceUse totals = most_;
  if (gpu_samples_ > 0) totals.set_gpu_percent(gpu_percent_sum_ / gpu_samples_);
  return totals;
}

}  // namespace slipway::submitter

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace slipway::submitter {

struct GpuUse {
  // A MIG instance does not tell it.
  std::optional<int> percent;
  int64_t memory_bytes = 0;
};

// `id` is as in CUDA_VISIBLE_DEVICES. Nothing if the machine has no NVML, or that does not know it.
// Thread-safe.
std::optional<GpuUse> MeasureGpu(const std::string& id);

}  // namespace slipway::submitter

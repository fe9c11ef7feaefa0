#include "services/submitter/supervisor/nvml.h"

#include <dlfcn.h>

#include <array>

#include "absl/strings/numbers.h"

namespace slipway::submitter {
namespace {

// It comes with the driver, so a build has neither it nor its header.
void* NvmlLibrary() {
  static void* const kLibrary = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  return kLibrary;
}

// Whether the function exists and succeeds.
template <typename... Arguments>
bool CallNvml(const char* name, Arguments... arguments) {
  void* const function = NvmlLibrary() == nullptr ? nullptr : dlsym(NvmlLibrary(), name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

std::optional<GpuUse> MeasureGpu(const std::string& id) {
  static const bool kWorks = CallNvml("nvmlInit_v2");
  if (!kWorks) return std::nullopt;
  void* device = nullptr;
  unsigned index = 0;
  const bool found = absl::SimpleAtoi(id, &index)
                         ? CallNvml("nvmlDeviceGetHandleByIndex_v2", index, &device)
                         : CallNvml("nvmlDeviceGetHandleByUUID", id.c_str(), &device);
  // nvmlMemory_t: total, free and used.
  std::array<uint64_t, 3> memory = {};
  if (!found || !CallNvml("nvmlDeviceGetMemoryInfo", device, memory.data())) return std::nullopt;
  GpuUse use{.memory_bytes = static_cast<int64_t>(memory[2])};
  // nvmlUtilization_t: of the GPU, and of its memory.
  if (std::array<unsigned, 2> rates = {};
      CallNvml("nvmlDeviceGetUtilizationRates", device, rates.data())) {
    use.percent = static_cast<int>(rates[0]);
  }
  return use;
}

}  // namespace slipway::submitter

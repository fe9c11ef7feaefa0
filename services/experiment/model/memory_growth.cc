#include "services/experiment/model/memory_growth.h"

#include <algorithm>
#include <cmath>

#include "common/spec/quantity.h"
#include "common/spec/resources.h"

namespace slipway::experiment {

v1::ExperimentSpec SpecWithGrownMemory(const Record& record) {
  v1::ExperimentSpec spec = record.experiment().spec();
  for (const auto& [role, memory] : record.grown_memory()) {
    v1::TaskSpec& task = (*spec.mutable_spec())[role];
    Resources resources = Resources::Parse(task.resources()).value_or(Resources());
    resources.set_memory_bytes(ParseQuantity(memory).value_or(resources.memory_bytes()));
    task.set_resources(resources.ToString());
  }
  return spec;
}

std::optional<std::string> NextMemory(const Record& record, const std::string& role) {
  constexpr double kMebibyte = 1 << 20;
  constexpr int64_t kNoMax = int64_t{1} << 50;
  const v1::ExperimentSpec spec = SpecWithGrownMemory(record);
  const auto task = spec.spec().find(role);
  if (!spec.run_policy().has_memory_growth() || task == spec.spec().end()) return std::nullopt;

  const v1::MemoryGrowth& growth = spec.run_policy().memory_growth();
  const int64_t present =
      Resources::Parse(task->second.resources()).value_or(Resources()).memory_bytes();
  const double wanted = static_cast<double>(present) * growth.factor();
  const auto max = static_cast<double>(ParseQuantity(growth.max()).value_or(kNoMax));
  const auto next = static_cast<int64_t>(std::min(std::ceil(wanted / kMebibyte) * kMebibyte, max));
  if (next <= present) return std::nullopt;
  return FormatBytes(next);
}

}  // namespace slipway::experiment

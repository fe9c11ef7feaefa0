#include "services/submitter/backends/local/quantities.h"

#include <algorithm>

namespace slipway::submitter::local {
namespace {

constexpr const char* kResourceNames[] = {kMemory, kCpu, kGpu, kReplicaCount};

// Beyond any machine, and far from overflow.
constexpr int64_t kVast = int64_t{1} << 61;

}  // namespace

Quantities DemandOf(const Group& group) {
  Quantities total = {};
  for (const Role& role : group.roles) {
    const Quantities each = {role.resources.memory_bytes(), role.resources.cpu_millis(),
                             role.resources.gpus(), 1};
    for (int resource = 0; resource < kResourceCount; ++resource) {
      const int64_t all = std::min(each[resource], kVast / role.replicas) * role.replicas;
      total[resource] = std::min(kVast, total[resource] + all);
    }
  }
  return total;
}

Amounts ToAmounts(const Quantities& quantities) {
  Amounts amounts;
  for (int resource = 0; resource < kResourceCount; ++resource) {
    amounts.Add(kResourceNames[resource], static_cast<double>(quantities[resource]));
  }
  return amounts;
}

std::string DescribeAmount(Resource resource, int64_t amount) {
  Amounts one;
  one.Add(kResourceNames[resource], static_cast<double>(amount));
  return one.Describe();
}

}  // namespace slipway::submitter::local

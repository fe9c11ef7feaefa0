#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/backends/local/machine.h"

namespace slipway::submitter::local {

// What an admitted attempt was given. It is on disk before any replica starts, so that a launch
// that a crash cut short goes on with the same wiring.
struct Allocation {
  AttemptKey key;
  std::string installation_id;
  std::string boot_id;
  // One for each replica, in order of rank.
  std::vector<int> ports;
  // Dealt to the replicas in order of rank.
  std::vector<std::string> gpu_ids;
  // A replica's cgroup is this and its rank. Empty for none.
  std::string cgroup_prefix;
  // What its replicas request in all. Zero in a file of release 0.1.0.
  int64_t memory_bytes = 0;
  int64_t cpu_millis = 0;

  Quantities Demand() const {
    return {memory_bytes, cpu_millis, std::ssize(gpu_ids), std::ssize(ports)};
  }
  std::string CgroupOf(size_t rank) const;

  absl::Status Save(const std::string& directory) const;
  // Nothing if none was saved in full.
  static std::optional<Allocation> Load(const std::string& directory);
};

// The ports and GPUs that attempts hold.
class Allocator {
 public:
  explicit Allocator(const Machine& machine) : machine_(machine) {}

  // For a job that has been admitted. The result is not held yet.
  absl::StatusOr<Allocation> Choose(const Job& job) const;

  void Hold(const Allocation& allocation);
  void Release(const Allocation& allocation);

 private:
  const Machine& machine_;
  // An attempt that has ended may still name what a later one holds.
  std::multiset<int> ports_;
  std::multiset<std::string> gpu_ids_;
};

}  // namespace slipway::submitter::local

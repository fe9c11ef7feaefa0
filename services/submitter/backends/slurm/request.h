#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backends/slurm/options.h"

// What an attempt asks of Slurm.
namespace slipway::submitter::slurm {

enum class ContainerRuntime { kNone, kPyxis, kApptainer };

// What is the same for all jobs of a target.
struct Site {
  BackendSettings settings;
  Options options;
  ContainerRuntime runtime = ContainerRuntime::kNone;
  // The backend's own, on a file system that the nodes share.
  std::string directory;
  // Within that: copies of this release's programs.
  std::string programs;
  // Holds the hook of backend/probe.h.
  std::string hook_directory;
  // Runs a `cmd` that has no image.
  std::string shell;

  std::string RunsPath() const { return directory + "/runs"; }
  std::string RunPath(const AttemptKey& key) const;
  // It ends in JobNameSuffix, which tells this target's jobs from the user's others.
  std::string JobName(const AttemptKey& key) const;
  std::string JobNameSuffix() const;
  // The role's image, if it is used.
  std::string ImageOf(const Role& role) const;
  // How long before its time limit a job is told to stop.
  absl::Duration WarningLead() const;
};

// The replicas of one size. A job with several is a heterogeneous job.
struct Component {
  int64_t cpus = 1;
  // Zero for the site's default.
  int64_t mebibytes_per_cpu = 0;
  int64_t gpus = 0;
  // Only with pyxis, which takes one image for all tasks of a component.
  std::string image;
  // The rank of each of its tasks.
  std::vector<int> ranks;
};

// In the order of the batch script, which is also that of Slurm's task numbers.
std::vector<Component> ComponentsOf(const Job& job, const Site& site);

// The spec's `slurm`, with the target's defaults.
v1::SlurmOptions PlacementOf(const Job& job, const Options& options);

// What a container needs of the host: its working directory, its storage and its code.
std::vector<Access> MountsOf(const Job& job);

bool HasDeadline(const Job& job);

// So long that the job's deadline comes before the warning, within the limits. Nothing for the
// partition's default.
std::optional<int64_t> TimeLimitMinutes(const Job& job, const Site& site,
                                        absl::Duration partition_limit, absl::Time now);

// "8 CPUs, 4Gi of memory and 2 GPUs", for all replicas.
std::string DescribeNeed(const Job& job);

}  // namespace slipway::submitter::slurm

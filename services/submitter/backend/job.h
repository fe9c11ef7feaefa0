#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/spec/frameworks/group.h"
#include "services/submitter/base/attempt_key.h"
#include "slipway/internal/v1/attempt.pb.h"

namespace slipway::submitter {

inline constexpr char kDefaultGitImage[] = "alpine/git";
// CODE_PATH in a pod, where Submarine has it.
inline constexpr char kPodCodePath[] = "/code";
inline constexpr char kSnapshotFile[] = "code.tar.gz";

// One of a job's directories on shared storage, as a pod mounts it.
struct Volume {
  enum class Kind { kHost, kNfs, kClaim };

  std::string name;
  Kind kind = Kind::kHost;
  // The NFS server, or the claim.
  std::string source;
  // On the host or the NFS server. No link below it can lead a pod out of it.
  std::string path;
  std::string sub_path;
  std::string mount_path;
  bool read_only = false;
};

// A plan, with its roles resolved.
struct Job {
  // Takes a plan with a validated spec.
  static absl::StatusOr<Job> FromPlan(internal::v1::AttemptPlan plan);

  // On this machine.
  const std::string& working_directory() const {
    const std::string& named = plan.launch_context().working_directory();
    return named.empty() ? own_directory : named;
  }

  // The snapshot or commit of its code, if that is known.
  const std::string& code_version() const {
    return plan.spec().code().has_git() ? plan.code_commit() : plan.spec().code().snapshot();
  }

  AttemptKey key() const { return {plan.experiment_id(), plan.attempt()}; }

  internal::v1::AttemptPlan plan;
  Group group;
  // Added by provisioning, as are the variables that name them.
  std::vector<Volume> volumes;
  // On this machine: the experiment's own directory, which the backend makes if it is missing. The
  // job starts there unless its launch context names another.
  std::string own_directory;
  // With code, on a cluster: the job directory, which keeps the code and what is written beside it.
  std::optional<Volume> code_volume;
  // With a snapshot, on a cluster: the directory that holds its archive, as kSnapshotFile.
  std::optional<Volume> snapshot_volume;
  // With code, on a cluster: the image that brings it into each pod.
  std::string git_image = kDefaultGitImage;
};

}  // namespace slipway::submitter

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace slipway::submitter {

// CODE_PATH in a container, where Submarine has it.
inline constexpr char kMountedCodePath[] = "/code";
inline constexpr char kSnapshotFile[] = "code.tar.gz";

// One of a job's directories on shared storage, as a container mounts it.
struct Volume {
  enum class Kind { kHost, kNfs, kClaim };

  std::string name;
  Kind kind = Kind::kHost;
  // The NFS server, or the claim.
  std::string source;
  // On the host or the NFS server. No link below it can lead a container out of it.
  std::string path;
  std::string sub_path;
  std::string mount_path;
  bool read_only = false;
};

// What provisioning has the containers of a job mount, on a backend that mounts volumes.
struct Mounts {
  // The directories of the spec's `storage`, and the job directories of its dependencies.
  std::vector<Volume> storage;
  // With code: the job directory, which keeps the code and what is written beside it.
  std::optional<Volume> code;
  // With a snapshot: the directory that holds its archive, as kSnapshotFile.
  std::optional<Volume> snapshot;
};

}  // namespace slipway::submitter

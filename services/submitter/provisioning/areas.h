#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/spec/violations.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/provisioning/target_config.h"

// Where a job's directories lie on a storage. Nothing here touches a file.
//
//   users/OWNER/SUB_PATH             work
//   data/SUB_PATH                    data
//   users/OWNER/SUB_PATH/EXPERIMENT  job
//   code/SUBMITTER/SNAPSHOT          the archive of a snapshot, for pods to unpack
namespace slipway::submitter::provisioning {

struct Directory {
  // work, data, job or snapshot.
  std::string name;
  // Relative to the storage's root. Users cannot change what this path leads to.
  std::string area;
  // Relative to the area, and empty for the area itself. Users can put links in its way.
  std::string path;
  std::string mount_path;
  bool read_only = false;

  // Relative to the storage's root.
  std::string FullPath() const { return path.empty() ? area : area + "/" + path; }
  // Its field in the spec.
  std::string Field() const { return "storage." + name + ".subPath"; }
};

struct Layout {
  const Storage* storage = nullptr;
  // The job directory comes last, and may be the only one.
  std::vector<Directory> directories;

  const Directory& job() const { return directories.back(); }
  // Where the submitter sees it.
  std::string LocalPathOf(const Directory& directory) const;
  // For people: STORAGE:PATH, or a path of this machine.
  std::string JobLocation() const;
};

// The experiment's own directory on this machine, as a job directory.
Layout OwnLayout(const TargetConfig& config, const std::string& experiment_id);

// The directories of a validated `storage`. Without one, a job still has a job directory on this
// machine, and on a cluster if it has code and the target a storage. Returns nothing if it has
// none, or adds to `violations` too if it should have and has no place here.
std::optional<Layout> LayOut(const TargetConfig& config, const internal::v1::JobDirectory& job,
                             Violations& violations);

Volume VolumeOf(const Storage& storage, const Directory& directory);

// Gives `job` its volumes, and the variables that name them.
void Attach(const Layout& layout, bool mounts_volumes, Job& job);

}  // namespace slipway::submitter::provisioning

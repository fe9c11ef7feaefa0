#pragma once

#include <array>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/spec/violations.h"
#include "services/submitter/job.h"
#include "services/submitter/provisioning/catalog.h"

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
  std::array<Directory, 3> directories;

  const Directory& job() const { return directories.back(); }
};

// Takes a validated spec. Adds to `violations`, and returns nothing, if it has no place here.
std::optional<Layout> LayOut(const Catalog& catalog, const v1::StorageSpec& spec,
                             const std::string& owner, const std::string& experiment_id,
                             Violations& violations);

Volume VolumeOf(const Storage& storage, const Directory& directory);

// Gives `job` its volumes, and the variables that name them.
void Attach(const Layout& layout, bool is_local, Job& job);

}  // namespace slipway::submitter::provisioning

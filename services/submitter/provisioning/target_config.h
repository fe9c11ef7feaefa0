#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/backend/backend.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/provisioning/options.h"
#include "slipway/v1/target_service.pb.h"

namespace slipway::submitter::provisioning {

struct Storage {
  std::string name;
  Volume::Kind kind = Volume::Kind::kHost;
  // The NFS server, or the claim.
  std::string source;
  // Its root on the host or the NFS server.
  std::string path;
  // Where the submitter sees that root. Empty if it does not.
  std::string local_path;
  // Jobs may ask to write to the shared data.
  bool data_writable = false;
};

// What a target offers.
struct TargetConfig {
  // An error names the flag and the entry. `backend_directory` is that of BackendContext.
  static absl::StatusOr<std::shared_ptr<const TargetConfig>> Load(
      const std::string& backend, const Capabilities& capabilities, const Options& options,
      const std::string& backend_directory);

  // As in Capabilities.
  bool mounts_volumes = false;
  // As users see it.
  v1::Target description;
  std::vector<Storage> storages;
  // On this machine: holds each experiment's own directory. It has no name, and is not offered.
  Storage own_storage;
  // Null if the backend isolates tenants by itself, or the admin trusts them.
  std::shared_ptr<const Sandbox> sandbox;
};

}  // namespace slipway::submitter::provisioning

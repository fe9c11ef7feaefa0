#include "services/submitter/provisioning/options.h"

#include "common/server/flags.h"

namespace slipway::submitter::provisioning {

void Options::AddTo(Flags& flags) {
  flags.Add("storage-root", storage_root,
            "A directory of this machine, made if missing, as the storage \"default\"");
  flags.Add("default-storage-root", default_storage_root,
            "As --storage-root, but only for a local backend that has no other storage");
  flags.Add("storages", storages,
            "Shared storage, each as YAML: {name, description, one of host, nfs and pvc, "
            "localPath, dataWritable}");
  flags.Add("presets", presets, "Sizes of replica, each as YAML: {name, title, resources}");
  flags.Add("default-images", default_images,
            "On a cluster, the image of a spec that names none, as YAML: {PyTorch: IMAGE, ...}");
  flags.Add("confined-read-only", read_only_paths,
            "A directory that users' jobs on this machine may read, besides the system's; may be "
            "repeated");
  flags.Add("confined-writable", writable_paths, "The same, for one that they all may write to");
  flags.Add("trust-users", trust_users,
            "Do not confine users' jobs on this machine: they can then do all that the server can");
}

}  // namespace slipway::submitter::provisioning

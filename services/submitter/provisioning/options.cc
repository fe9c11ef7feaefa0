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
}

}  // namespace slipway::submitter::provisioning

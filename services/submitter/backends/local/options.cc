#include "services/submitter/backends/local/options.h"

#include "common/server/flags.h"

namespace slipway::submitter::local {

void Options::AddTo(Flags& flags) {
  flags.Add("local-memory", memory,
            "The memory that local jobs may request; default: the machine's");
  flags.Add("local-cpus", cpus, "The CPUs that local jobs may request; default: the machine's");
  flags.Add("local-gpus", gpus, "How many GPUs local jobs may request; default: the machine's");
  flags.Add("local-max-replicas", max_replicas, "How many local replicas may run at once");
  flags.Add("local-cgroups", cgroups,
            "Enforce memory limits through cgroups: on, off (sample memory instead), auto, or "
            "like auto but below the cgroup at this absolute path");
}

}  // namespace slipway::submitter::local

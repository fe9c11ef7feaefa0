#include "services/submitter/backends/slurm/options.h"

#include "absl/strings/str_cat.h"
#include "common/server/flags.h"

namespace slipway::submitter::slurm {

void Options::AddTo(Flags& flags) {
  const auto add = [&flags](const char* name, const char* plural, Choice& choice) {
    flags.Add(absl::StrCat("slurm-", name), choice.fallback,
              absl::StrCat("The slurm.", name, " of a spec that names none"));
    flags.Add(absl::StrCat("slurm-allowed-", plural), choice.allowed,
              absl::StrCat("What else slurm.", name, " may name; may be repeated"));
  };
  add("partition", "partitions", partition);
  add("account", "accounts", account);
  add("qos", "qos", qos);
  add("constraint", "features", constraint);
  flags.Add("slurm-max-time", max_time,
            "The time limit of a Slurm allocation, unless the deadline is nearer; default: the "
            "partition's");
  flags.Add("slurm-containers", containers,
            "What runs images on Slurm: auto, pyxis, apptainer or none");
  flags.Add("slurm-poll-interval", poll_interval,
            "The shortest time between two calls of squeue; it grows fifteenfold while nothing "
            "changes");
}

}  // namespace slipway::submitter::slurm

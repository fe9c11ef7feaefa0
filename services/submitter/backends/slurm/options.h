#pragma once

#include <string>
#include <vector>

#include "absl/time/time.h"

namespace slipway {
class Flags;
}

namespace slipway::submitter::slurm {

// One of the fields of a spec's `slurm`.
struct Choice {
  // For a spec that names none. Empty for Slurm's own default.
  std::string fallback;
  // What else a spec may name. If empty, a tenant may name nothing else, and others anything.
  std::vector<std::string> allowed;
};

struct Options {
  Choice partition;
  Choice account;
  Choice qos;
  Choice constraint;
  // The time limit of an allocation that needs no shorter one. Zero for the partition's.
  absl::Duration max_time;
  // auto, pyxis, apptainer or none.
  std::string containers = "auto";
  // The shortest time between two calls of squeue.
  absl::Duration poll_interval = absl::Seconds(2);

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter::slurm

#pragma once

#include <string>

namespace slipway {
class Flags;
}

namespace slipway::submitter::local {

struct Options {
  // What jobs may request in all. Empty for what the machine has.
  std::string memory;
  std::string cpus;
  std::string gpus;
  // Bounds jobs that request nothing. Each replica costs the server one file descriptor.
  int max_replicas = 512;
  // auto, on or off.
  std::string cgroups = "auto";

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter::local

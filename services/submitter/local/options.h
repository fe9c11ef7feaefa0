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
  // auto, on or off.
  std::string cgroups = "auto";

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter::local

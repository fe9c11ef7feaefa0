#pragma once

#include <string>
#include <vector>

namespace slipway {
class Flags;
}

namespace slipway::submitter::provisioning {

// What the admin sets up for a target's users, as written. TargetConfig::Load reads it.
struct Options {
  std::string storage_root;
  std::string default_storage_root;
  // Each a YAML mapping.
  std::vector<std::string> storages;
  std::vector<std::string> presets;
  std::string default_images;

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter::provisioning

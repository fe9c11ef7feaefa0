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
  bool trust_users = false;
  // Directories that confined jobs may use.
  std::vector<std::string> read_only_paths;
  std::vector<std::string> writable_paths;
  // No flag: the server's own files and directories.
  std::vector<std::string> private_paths;

  void AddTo(Flags& flags);
};

}  // namespace slipway::submitter::provisioning

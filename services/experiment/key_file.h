#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "services/experiment/store/keyring.h"

namespace slipway::experiment {

struct KeySources {
  // The value of --key-file.
  std::string file;
  std::string data_dir;
  std::string root_token;
  // Replicas share nothing but the database and the root token.
  bool has_replicas = false;
};

// The keys of the file, which is by default DATA_DIR/key, and then the root token. Unless there are
// replicas, that default file is made if it is missing.
absl::StatusOr<Keyring> LoadKeyring(const KeySources& sources);

}  // namespace slipway::experiment

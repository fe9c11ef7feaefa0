#pragma once

#include <string>

#include "common/server/flags.h"

namespace slipway::experiment {

// What a server's program can do to its store instead of serving. These are no RPCs
// because a backup holds every user's secrets: only who can read the store may make one.
struct StoreCommands {
  std::string backup_to;
  std::string restore_from;
  std::string move_to;
  bool mark_restored = false;

  void AddTo(Flags& flags);
  bool any() const {
    return !backup_to.empty() || !restore_from.empty() || !move_to.empty() || mark_restored;
  }

  // Takes the server's settings, says what it did, and returns the exit code.
  int Run(const std::string& data_dir, const std::string& database) const;
};

}  // namespace slipway::experiment

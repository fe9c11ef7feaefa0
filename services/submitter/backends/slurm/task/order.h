#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/submitter/backend/sandbox.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter::slurm {

// What the submitter knows of how one replica runs. Its task adds what only the node knows.
struct TaskOrder {
  // Its environment has only the spec's variables and Slipway's, with placeholders for addresses.
  // Its meeting has a port other than zero if the replica's is to be watched.
  Instructions instructions;
  // Begins each placeholder. It is random, so no text of the user's holds it.
  std::string placeholder_mark;
  // NAME=value: the caller's variables.
  std::vector<std::string> inherited;
  // The names of those that sbatch was given, which are the server's and not the node's.
  std::vector<std::string> server_variables;
  // That of the stack hook. Empty if the command adds it by itself.
  std::string hook_directory;
  bool has_gpus = false;
  // The task itself is in a container, through pyxis.
  bool is_contained = false;
  // The command is `apptainer`, which hands on only variables with its prefix.
  bool uses_apptainer = false;
  std::optional<Confinement> confinement;

  std::string HostPlaceholder(int rank) const;
  std::string PortPlaceholder(int rank) const;

  std::string Encode() const;
  static absl::StatusOr<TaskOrder> Decode(const std::string& bytes);
};

}  // namespace slipway::submitter::slurm

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/spec/frameworks/framework.h"
#include "common/spec/resources.h"

namespace slipway {

namespace v1 {
class ExperimentSpec;
}

// Whether a job's success waits for the replicas of a role.
enum class Awaited { kAlways, kForGrace, kNever };

// One role of a spec, with everything that it inherits filled in.
struct Role {
  std::string name;
  Duty duty = Duty::kWorker;
  Awaited awaited = Awaited::kAlways;
  int replicas = 1;
  int processes_per_replica = 1;
  Resources resources;
  std::string image;
  // A shell script, or else a program and its arguments.
  std::string cmd;
  std::vector<std::string> command;
  // With neither, the image's entrypoint runs, and gets these.
  std::vector<std::string> entrypoint_args;
  // The spec's own variables.
  std::map<std::string, std::string> env_vars;

  bool runs_entrypoint() const { return cmd.empty() && command.empty(); }
};

// The replica whose port shows whether a job's processes have met: the first of `role`.
struct MeetingPoint {
  const Role* role = nullptr;
  // How many connections it is to get. Zero if any use of the port will do.
  int ranks = 0;
  // False for several processes in one replica, which may just as well not use the port.
  bool has_peers = false;
  // Some replica is to run several processes.
  bool needs_launcher = false;
  // As in Framework. A short use of the port can then go unseen.
  bool resets_connections = false;
};

// The replicas of a spec as every backend sees them.
struct Group {
  // Takes a validated spec.
  static absl::StatusOr<Group> FromSpec(const v1::ExperimentSpec& spec);

  int CountReplicas() const;
  int CountProcesses() const;
  // The place of one of its replicas among them all.
  int RankOf(const std::string& role, int index) const;

  // Nothing if there is nobody to meet, or no convention for it.
  std::optional<MeetingPoint> FindMeetingPoint() const;

  const Framework* framework = nullptr;
  // In order of rank.
  std::vector<Role> roles;
};

// The name of the variable that lists the addresses of a role's replicas.
std::string HostsVariable(const Role& role);

// For each role of `group`, in order: the variables that Slipway and the framework give its
// replicas. They win over the spec's own, once DropOverriddenDefaults has been applied.
//
// A backend calls this when it likes. One that learns its addresses only after the launch may also
// give placeholders, and replace them in the values where the job runs.
std::vector<std::vector<Variable>> WireGroup(
    const Group& group, const std::string& experiment_id, int attempt,
    absl::FunctionRef<Address(const Role& role, int index)> address_of);

// Removes the defaults that the user has a value for: in the role's `env_vars`, or wherever else
// `is_set` looks.
void DropOverriddenDefaults(const Role& role, absl::FunctionRef<bool(const std::string&)> is_set,
                            std::vector<Variable>& variables);

}  // namespace slipway

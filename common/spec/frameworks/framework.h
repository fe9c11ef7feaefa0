#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

// What differs between frameworks. A new one is a file that defines a Framework, and an entry in
// AllFrameworks().
namespace slipway {

enum class Duty {
  kLeader,     // At most one replica in the job. It has rank 0.
  kWorker,     // Trains.
  kServer,     // Never exits of itself, so the job does not wait for it.
  kAssistant,  // May never exit, so the job waits for it only for a grace period.
};

struct RoleRule {
  absl::string_view name;
  Duty duty;
};

// A framework only copies these texts into its variables, so either may be a placeholder.
struct Address {
  std::string host;
  std::string port;
};

// The replicas of one role, as their peers reach them.
struct Peers {
  std::string role;
  std::vector<Address> addresses;
  int processes_per_replica = 1;
  // Of each replica: GPUs and other extended resources.
  int64_t accelerators = 0;
};

// A variable of all replicas of one role. Its value may hold the replica's index, which is kept
// symbolic because a Kubernetes Job has one pod template for all of its indexes.
struct Variable {
  std::string name;
  std::string prefix;
  // If set, the index plus this number follows the prefix, and then the suffix.
  std::optional<int> index_offset;
  std::string suffix;
  // A value that the user gives wins over this one.
  bool is_default = false;

  std::string ValueAt(int index) const;
};

// How the port of one replica shows that the processes of a job have found each other.
enum class Rendezvous {
  kNone,      // The framework has no convention.
  kAnyUse,    // The port is used.
  kAllRanks,  // Every process keeps a connection to the port of rank 0.
};

struct Framework {
  absl::string_view name;
  // In order of rank. Empty where any name is a worker's role.
  absl::Span<const RoleRule> roles;
  // The port of a replica that has an address to itself.
  int default_port;
  Rendezvous rendezvous = Rendezvous::kNone;
  // Its connections may end in a reset, as gRPC's do, which leaves no socket to show for them.
  bool resets_connections = false;
  // The framework's own variables for `self`, an element of `group`, which is in order of rank.
  std::vector<Variable> (*wire)(absl::Span<const Peers> group, const Peers& self);

  // In any letter case. Null if the framework does not list it.
  const RoleRule* FindRole(absl::string_view role) const;
};

absl::Span<const Framework* const> AllFrameworks();

// In any letter case. Null if there is none.
const Framework* FindFramework(absl::string_view name);

// One that a value of the user's wins over.
inline Variable DefaultVariable(std::string name, std::string value) {
  return {.name = std::move(name), .prefix = std::move(value), .is_default = true};
}

// The rank of `self`'s first replica: how many replicas of `group` come before it.
int FirstRank(absl::Span<const Peers> group, const Peers& self);

int CountReplicas(absl::Span<const Peers> group);

// "host:port,host:port", each between `quote`s.
std::string JoinAddresses(const Peers& peers, absl::string_view quote = "");

extern const Framework kGeneric;
extern const Framework kJax;
extern const Framework kPyTorch;
extern const Framework kTensorFlow;
extern const Framework kXGBoost;

}  // namespace slipway

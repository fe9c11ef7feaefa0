#include "absl/strings/str_cat.h"
#include "common/spec/frameworks/framework.h"

namespace slipway {
namespace {

constexpr RoleRule kJaxRoles[] = {{"Master", Duty::kLeader}, {"Worker", Duty::kWorker}};

// The arguments of jax.distributed.initialize, under the names that Kubeflow Trainer gives them,
// and then under those of a JAXJob. JAX reads only the first by itself. Process 0 is the
// coordinator.
std::vector<Variable> WireJax(absl::Span<const Peers> group, const Peers& self) {
  const Address& coordinator = group.front().addresses.front();
  return {
      {"JAX_COORDINATOR_ADDRESS", absl::StrCat(coordinator.host, ":", coordinator.port)},
      {"JAX_NUM_PROCESSES", absl::StrCat(CountReplicas(group))},
      {"JAX_PROCESS_ID", "", FirstRank(group, self)},
      DefaultVariable("COORDINATOR_ADDRESS", coordinator.host),
      DefaultVariable("COORDINATOR_PORT", coordinator.port),
      DefaultVariable("NUM_PROCESSES", absl::StrCat(CountReplicas(group))),
      {.name = "PROCESS_ID", .index_offset = FirstRank(group, self), .is_default = true},
  };
}

}  // namespace

constinit const Framework kJax = {.name = "JAX",
                                  .roles = kJaxRoles,
                                  .default_port = 6666,
                                  .rendezvous = Rendezvous::kAllRanks,
                                  .resets_connections = true,
                                  .wire = WireJax};

}  // namespace slipway

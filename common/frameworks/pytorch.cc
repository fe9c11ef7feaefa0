#include "absl/strings/str_cat.h"
#include "common/frameworks/framework.h"

namespace slipway {
namespace {

constexpr RoleRule kPyTorchRoles[] = {{"Master", Duty::kLeader}, {"Worker", Duty::kWorker}};

// The plain names serve init_process_group("env://"), and the PET_ ones torchrun. With no Master,
// the first worker has rank 0 and hosts the rendezvous.
std::vector<Variable> WirePyTorch(absl::Span<const Peers> group, const Peers& self) {
  const Address& master = group.front().addresses.front();
  const int first_rank = FirstRank(group, self);
  size_t processes = 0;
  for (const Peers& peers : group) {
    processes += peers.addresses.size() * peers.processes_per_replica;
  }
  return {
      {"MASTER_ADDR", master.host},
      {"MASTER_PORT", absl::StrCat(master.port)},
      {"WORLD_SIZE", absl::StrCat(processes)},
      {"RANK", "", first_rank},
      {"PET_MASTER_ADDR", master.host},
      {"PET_MASTER_PORT", absl::StrCat(master.port)},
      {"PET_NNODES", absl::StrCat(CountReplicas(group))},
      {"PET_NPROC_PER_NODE", absl::StrCat(self.processes_per_replica)},
      {"PET_NODE_RANK", "", first_rank},
  };
}

}  // namespace

constinit const Framework kPyTorch = {
    .name = "PyTorch", .roles = kPyTorchRoles, .default_port = 23456, .wire = WirePyTorch};

}  // namespace slipway

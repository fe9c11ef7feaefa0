#include "absl/strings/str_cat.h"
#include "common/spec/frameworks/framework.h"

namespace slipway {
namespace {

constexpr RoleRule kPyTorchRoles[] = {{"Master", Duty::kLeader}, {"Worker", Duty::kWorker}};

// What makes Lightning, Accelerate and Hugging Face's Trainer join the job, with a script that
// says nothing about nodes.
void WireLibraries(int replicas, int first_rank, const Peers& self,
                   std::vector<Variable>& variables) {
  const int local_processes = self.processes_per_replica;
  if (replicas > 1) {
    variables.push_back(DefaultVariable("PL_TRAINER_NUM_NODES", absl::StrCat(replicas)));
    variables.push_back(DefaultVariable("LT_NUM_NODES", absl::StrCat(replicas)));
  }
  // LOCAL_RANK tells a library that a launcher has started all of the replica's processes. Where
  // there are to be several, Lightning starts them itself only if it is unset.
  if (replicas > 1 && local_processes == 1) {
    variables.push_back({"LOCAL_RANK", "0"});
    variables.push_back({"LOCAL_WORLD_SIZE", "1"});
    // As under torchrun, Lightning then refuses a script that asks for more devices than there are
    // processes, where it would wait for them for ever.
    variables.push_back(DefaultVariable("TORCHELASTIC_RUN_ID", "slipway"));
    variables.push_back({.name = "GROUP_RANK", .index_offset = first_rank, .is_default = true});
  }
  if (local_processes > 1 || (replicas > 1 && self.accelerators > 1)) {
    variables.push_back(DefaultVariable("PL_TRAINER_DEVICES", absl::StrCat(local_processes)));
  }
  // Without a GPU, Accelerate works alone unless it is told to use the CPU.
  if ((replicas > 1 || local_processes > 1) && self.accelerators == 0) {
    variables.push_back(DefaultVariable("ACCELERATE_USE_CPU", "true"));
  }
}

// The plain names serve init_process_group("env://"), and the PET_ ones torchrun. With no Master,
// the first worker has rank 0 and hosts the rendezvous.
std::vector<Variable> WirePyTorch(absl::Span<const Peers> group, const Peers& self) {
  const Address& master = group.front().addresses.front();
  const int first_rank = FirstRank(group, self);
  size_t processes = 0;
  for (const Peers& peers : group) {
    processes += peers.addresses.size() * peers.processes_per_replica;
  }
  std::vector<Variable> variables = {
      {"MASTER_ADDR", master.host},
      {"MASTER_PORT", master.port},
      {"WORLD_SIZE", absl::StrCat(processes)},
      {"RANK", "", first_rank},
      {"NODE_RANK", "", first_rank},
      {"PET_MASTER_ADDR", master.host},
      {"PET_MASTER_PORT", master.port},
      {"PET_NNODES", absl::StrCat(CountReplicas(group))},
      {"PET_NPROC_PER_NODE", absl::StrCat(self.processes_per_replica)},
      {"PET_NODE_RANK", "", first_rank},
  };
  WireLibraries(CountReplicas(group), first_rank, self, variables);
  return variables;
}

}  // namespace

constinit const Framework kPyTorch = {.name = "PyTorch",
                                      .roles = kPyTorchRoles,
                                      .default_port = 23456,
                                      .rendezvous = Rendezvous::kAllRanks,
                                      .wire = WirePyTorch};

}  // namespace slipway

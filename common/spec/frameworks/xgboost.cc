#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/frameworks/framework.h"

namespace slipway {
namespace {

constexpr RoleRule kXgBoostRoles[] = {{"Master", Duty::kLeader}, {"Worker", Duty::kWorker}};

// The program of rank 0 starts the tracker at MASTER_ADDR and MASTER_PORT.
std::vector<Variable> WireXgBoost(absl::Span<const Peers> group, const Peers& self) {
  const Address& master = group.front().addresses.front();
  std::vector<Variable> variables = {
      {"MASTER_ADDR", master.host},
      {"MASTER_PORT", master.port},
      {"WORLD_SIZE", absl::StrCat(CountReplicas(group))},
      {"RANK", "", FirstRank(group, self)},
      // The same, as Kubeflow Trainer names them.
      DefaultVariable("DMLC_TRACKER_URI", master.host),
      DefaultVariable("DMLC_TRACKER_PORT", master.port),
      DefaultVariable("DMLC_NUM_WORKER", absl::StrCat(CountReplicas(group))),
      {.name = "DMLC_TASK_ID", .index_offset = FirstRank(group, self), .is_default = true},
  };
  if (const Peers& workers = group.back(); workers.role == "Worker") {
    const auto host = [](std::string* out, const Address& address) { out->append(address.host); };
    variables.push_back({"WORKER_ADDRS", absl::StrJoin(workers.addresses, ",", host)});
    variables.push_back({"WORKER_PORT", workers.addresses.front().port});
  }
  return variables;
}

}  // namespace

constinit const Framework kXGBoost = {.name = "XGBoost",
                                      .roles = kXgBoostRoles,
                                      .default_port = 9999,
                                      .rendezvous = Rendezvous::kAnyUse,
                                      .wire = WireXgBoost};

}  // namespace slipway

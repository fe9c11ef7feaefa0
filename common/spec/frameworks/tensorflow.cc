#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/frameworks/framework.h"

namespace slipway {
namespace {

constexpr RoleRule kTensorFlowRoles[] = {
    {"Chief", Duty::kLeader}, {"Master", Duty::kLeader},       {"Worker", Duty::kWorker},
    {"Ps", Duty::kServer},    {"Evaluator", Duty::kAssistant},
};

// Roles come from the list above and hosts are DNS names, so nothing here needs escaping.
std::vector<Variable> WireTensorFlow(absl::Span<const Peers> group, const Peers& self) {
  // As under Kubeflow, a lone replica has no TF_CONFIG and so trains without a cluster.
  if (CountReplicas(group) == 1) return {};
  const std::string cluster = absl::StrJoin(group, ",", [](std::string* out, const Peers& peers) {
    absl::StrAppend(out, "\"", absl::AsciiStrToLower(peers.role), "\":[",
                    JoinAddresses(peers, "\""), "]");
  });
  return {{
      .name = "TF_CONFIG",
      .prefix = absl::StrCat(R"({"cluster":{)", cluster, R"(},"task":{"type":")",
                             absl::AsciiStrToLower(self.role), R"(","index":)"),
      .index_offset = 0,
      .suffix = R"(},"environment":"cloud"})",
  }};
}

}  // namespace

constinit const Framework kTensorFlow = {.name = "TensorFlow",
                                         .roles = kTensorFlowRoles,
                                         .default_port = 2222,
                                         .rendezvous = Rendezvous::kAnyUse,
                                         .resets_connections = true,
                                         .wire = WireTensorFlow};

}  // namespace slipway

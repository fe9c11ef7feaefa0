#include "common/spec/frameworks/group.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/spec/names.h"
#include "slipway/v1/spec.pb.h"

namespace slipway {
namespace {

using testing::ElementsAre;
using Counts = std::map<std::string, int>;

v1::ExperimentSpec Spec(const std::string& framework, const Counts& counts) {
  v1::ExperimentSpec spec;
  spec.mutable_meta()->set_framework(framework);
  spec.mutable_meta()->set_cmd("true");
  for (const auto& [role, count] : counts) (*spec.mutable_spec())[role].set_replicas(count);
  return spec;
}

std::map<std::string, std::string> Variables(const v1::ExperimentSpec& spec, size_t role,
                                             int index) {
  const auto by_role =
      WireGroup(Group::FromSpec(spec).value(), "x", 1, [](const Role& one, int at) {
        return Address{ReplicaName(one.name, at), "9"};
      });
  std::map<std::string, std::string> values;
  for (const Variable& variable : by_role.at(role)) values[variable.name] = variable.ValueAt(index);
  return values;
}

std::vector<std::string> AwaitedRoles(const v1::ExperimentSpec& spec) {
  const Group group = Group::FromSpec(spec).value();
  std::vector<std::string> names;
  for (const Role& role : group.roles) {
    if (role.awaited == Awaited::kAlways) names.push_back(role.name);
  }
  return names;
}

TEST(Group, AddressesCanBeFilledInAfterTheWiring) {
  for (const Framework* framework : AllFrameworks()) {
    const v1::ExperimentSpec spec =
        Spec(std::string(framework->name), {{"Master", 1}, {"Worker", 2}});
    const auto early =
        WireGroup(Group::FromSpec(spec).value(), "x", 1, [](const Role& role, int at) {
          return Address{absl::StrCat("${HOST_", role.name, at, "}"), "${PORT}"};
        });
    std::map<std::string, std::string> filled;
    for (const Variable& variable : early.at(1)) {
      filled[variable.name] =
          absl::StrReplaceAll(variable.ValueAt(1), {{"${HOST_Master0}", "master-0"},
                                                    {"${HOST_Worker0}", "worker-0"},
                                                    {"${HOST_Worker1}", "worker-1"},
                                                    {"${PORT}", "9"}});
    }
    EXPECT_EQ(filled, Variables(spec, 1, 1)) << framework->name;
    EXPECT_EQ(filled["SLIPWAY_HOSTS_WORKER"], "worker-0:9,worker-1:9");
  }
}

TEST(Group, AJobWaitsForAllButThoseThatNeverExit) {
  EXPECT_THAT(AwaitedRoles(Spec("PyTorch", {{"Master", 1}, {"Worker", 2}})),
              ElementsAre("Master", "Worker"));
  EXPECT_THAT(AwaitedRoles(Spec("TensorFlow", {{"Worker", 2}, {"Chief", 1}, {"Ps", 0}})),
              ElementsAre("Chief", "Worker"));
  EXPECT_THAT(AwaitedRoles(Spec("TensorFlow", {{"Ps", 1}, {"Worker", 2}, {"Chief", 1}})),
              ElementsAre("Chief"));
  EXPECT_THAT(AwaitedRoles(Spec("TensorFlow", {{"Ps", 1}, {"Evaluator", 1}, {"Worker", 2}})),
              ElementsAre("Worker"));
  v1::ExperimentSpec spec = Spec("Generic", {{"a", 1}, {"b", 1}});
  (*spec.mutable_spec())["a"].set_background(true);
  EXPECT_THAT(AwaitedRoles(spec), ElementsAre("b"));
}

TEST(Group, LocalRankIsSetOnlyWhereAReplicaIsOneProcessAmongPeers) {
  v1::ExperimentSpec spec = Spec("PyTorch", {{"Worker", 2}});
  EXPECT_EQ(Variables(spec, 0, 1)["LOCAL_RANK"], "0");
  EXPECT_EQ(Variables(spec, 0, 1)["ACCELERATE_USE_CPU"], "true");
  EXPECT_FALSE(Variables(Spec("PyTorch", {{"Worker", 1}}), 0, 0).contains("LOCAL_RANK"));

  (*spec.mutable_spec())["Worker"].set_resources("nvidia.com/gpu=2");
  auto variables = Variables(spec, 0, 1);
  EXPECT_FALSE(variables.contains("LOCAL_RANK") || variables.contains("ACCELERATE_USE_CPU"));
  EXPECT_EQ(variables["NODE_RANK"], "1");
  EXPECT_EQ(variables["PL_TRAINER_NUM_NODES"], "2");
  EXPECT_EQ(variables["PL_TRAINER_DEVICES"], "2");
}

TEST(Group, TheProcessesOfAReplicaShareItsCores) {
  v1::ExperimentSpec spec = Spec("PyTorch", {{"Worker", 1}});
  EXPECT_FALSE(Variables(spec, 0, 0).contains("OMP_NUM_THREADS"));
  (*spec.mutable_spec())["Worker"].set_resources("cpu=16,nvidia.com/gpu=4");
  EXPECT_EQ(Variables(spec, 0, 0)["OMP_NUM_THREADS"], "4");
  spec.mutable_meta()->set_framework("JAX");
  EXPECT_EQ(Variables(spec, 0, 0)["OMP_NUM_THREADS"], "16");
}

TEST(Group, PyTorchRanksReplicasAndCountsProcesses) {
  v1::ExperimentSpec spec = Spec("PyTorch", {{"Master", 1}, {"Worker", 2}});
  (*spec.mutable_spec())["Worker"].set_resources("nvidia.com/gpu=4");
  auto variables = Variables(spec, 1, 1);
  EXPECT_EQ(variables["RANK"], "2");
  EXPECT_EQ(variables["WORLD_SIZE"], "9");
  EXPECT_EQ(variables["PET_NNODES"], "3");
  EXPECT_EQ(variables["PET_NPROC_PER_NODE"], "4");
  EXPECT_EQ(variables["MASTER_ADDR"], "master-0");
  EXPECT_EQ(variables["SLIPWAY_HOSTS_WORKER"], "worker-0:9,worker-1:9");
}

TEST(Group, TensorFlowHasAClusterOnlyWithSeveralReplicas) {
  EXPECT_FALSE(Variables(Spec("TensorFlow", {{"Worker", 1}}), 0, 0).contains("TF_CONFIG"));
  EXPECT_EQ(nlohmann::json::parse(
                Variables(Spec("TensorFlow", {{"Ps", 1}, {"Worker", 2}}), 0, 1)["TF_CONFIG"]),
            nlohmann::json::parse(
                R"({"cluster": {"ps": ["ps-0:9"], "worker": ["worker-0:9", "worker-1:9"]},
          "task": {"type": "worker", "index": 1}, "environment": "cloud"})"));
}

TEST(Group, ATaskOverridesTheCommandAndAddsVariables) {
  v1::ExperimentSpec spec = Spec("Generic", {{"a", 1}, {"b", 1}});
  spec.mutable_meta()->mutable_env_vars()->insert({{"X", "meta"}, {"Y", "meta"}});
  v1::TaskSpec& task = (*spec.mutable_spec())["b"];
  task.add_command("ls");
  (*task.mutable_env_vars())["Y"] = "task";
  const Group group = Group::FromSpec(spec).value();
  EXPECT_EQ(group.roles[0].cmd, "true");
  EXPECT_EQ(group.roles[1].cmd, "");
  EXPECT_THAT(group.roles[1].command, ElementsAre("ls"));
  EXPECT_THAT(group.roles[1].env_vars,
              ElementsAre(testing::Pair("X", "meta"), testing::Pair("Y", "task")));
}

}  // namespace
}  // namespace slipway

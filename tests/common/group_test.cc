#include "common/frameworks/group.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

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
        return Address{ReplicaName(one.name, at), 9};
      });
  std::map<std::string, std::string> values;
  for (const Variable& variable : by_role.at(role)) values[variable.name] = variable.ValueAt(index);
  return values;
}

std::vector<std::string> Deciding(const std::string& framework, const Counts& counts) {
  const Group group = Group::FromSpec(Spec(framework, counts)).value();
  std::vector<std::string> names;
  for (const Role& role : group.roles) {
    if (role.decides_success) names.push_back(role.name);
  }
  return names;
}

TEST(Group, TheLeaderDecidesSuccessOrElseTheWorkers) {
  EXPECT_THAT(Deciding("TensorFlow", {{"Ps", 1}, {"Worker", 2}, {"Chief", 1}}),
              ElementsAre("Chief"));
  EXPECT_THAT(Deciding("TensorFlow", {{"Evaluator", 1}, {"Worker", 2}}), ElementsAre("Worker"));
  EXPECT_THAT(Deciding("PyTorch", {{"Master", 0}, {"Worker", 2}}), ElementsAre("Worker"));
  EXPECT_THAT(Deciding("Generic", {{"Master", 1}, {"b", 1}}), ElementsAre("Master", "b"));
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
  EXPECT_THAT(group.roles[0].argv, ElementsAre("/bin/sh", "-c", "true"));
  EXPECT_THAT(group.roles[1].argv, ElementsAre("ls"));
  EXPECT_THAT(group.roles[1].env_vars,
              ElementsAre(testing::Pair("X", "meta"), testing::Pair("Y", "task")));
}

}  // namespace
}  // namespace slipway

#include "services/submitter/backends/kubernetes/node_facts.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace slipway::submitter::kubernetes {
namespace {

TEST(NodeFacts, TheAdminsPatchChoosesNodesAndToleratesTaints) {
  const Json node = ParseYaml(R"(
    metadata: {name: n, labels: {pool: gpu}}
    spec:
      taints:
        - {key: dedicated, value: ml, effect: NoSchedule}
        - {key: spot, effect: PreferNoSchedule}
        - {key: broken, effect: NoExecute}
    status: {allocatable: {cpu: 7900m, pods: "110", nvidia.com/gpu: "8", hugepages-1Gi: "0"}})")
                        .value();
  const auto read = [&node](const std::string& spec) {
    return ReadNode(node, ParseYaml("spec: " + spec).value());
  };
  const auto facts =
      read("{tolerations: [{key: dedicated, value: ml}]}").value_or(internal::v1::Node());
  EXPECT_EQ(facts.allocatable(), "cpu=7900m,nvidia.com/gpu=8,replicas=110");
  ASSERT_EQ(facts.taints_size(), 1);
  EXPECT_EQ(facts.taints(0).key(), "broken");
  EXPECT_FALSE(read("{nodeSelector: {pool: cpu}}"));
  EXPECT_FALSE(
      read("{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
           "{nodeSelectorTerms: "
           "[{matchExpressions: [{key: pool, operator: NotIn, values: [gpu]}]}]}}}}"));
}

TEST(NodeFacts, APodCountsItsSidecarsAndOverheadAndOnlyOursIsAReplica) {
  const Json pod = ParseYaml(R"(
    metadata:
      labels: {slipway.io/experiment: x, slipway.io/attempt: "2", slipway.io/submitter: ours}
    spec:
      overhead: {cpu: 100m}
      initContainers:
        - {restartPolicy: Always, resources: {requests: {cpu: "1", memory: 1Gi}}}
        - {resources: {requests: {memory: 4Gi}}}
      containers: [{resources: {requests: {cpu: "2", memory: 1Gi}}}])")
                       .value();
  EXPECT_EQ(ReadPlacement(pod, "ours").resources(), "cpu=3100m,memory=5Gi,replicas=1");
  EXPECT_EQ(ReadPlacement(pod, "ours").attempt(), 2);
  EXPECT_EQ(ReadPlacement(pod, "another").experiment_id(), "");
}

}  // namespace
}  // namespace slipway::submitter::kubernetes

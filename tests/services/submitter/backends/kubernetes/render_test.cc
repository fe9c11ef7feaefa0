#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/yaml/emit.h"
#include "services/submitter/backends/kubernetes/kubeflow/training_jobs.h"
#include "services/submitter/backends/kubernetes/policy.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"
#include "services/submitter/backends/kubernetes/replicas.h"

namespace slipway::submitter::kubernetes {
namespace {

using kubeflow::TrainingJobs;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;

Json Yaml(const std::string& text) { return ParseYaml(text).value(); }

// `spec` is in normal form, less what every test shares.
Job MakeJob(const std::string& framework, const std::string& spec) {
  Json whole = Yaml("{meta: {namespace: ml, cmd: train}, environment: {image: img}}");
  whole["meta"]["framework"] = framework;
  whole.merge_patch(Yaml(spec));
  internal::v1::AttemptPlan plan;
  plan.set_experiment_id("x-0123456789ab");
  plan.set_attempt(2);
  plan.set_installation_id("inst");
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(whole.dump(), plan.mutable_spec()).ok());
  return Job::FromPlan(plan).value();
}

std::vector<Json> Objects(const Workloads& workloads, const Job& job,
                          const PodSettings& settings = {}) {
  std::vector<Json> objects;
  for (const Manifest& manifest : workloads.Render(job, settings)) {
    objects.push_back(ParseJson(manifest.json));
  }
  return objects;
}

Json FirstPod(const Job& job, const PodSettings& settings = {}) {
  return Objects(IndexedJobs(), job, settings).at(1)["spec"]["template"];
}

Json Container(const Json& pod) { return pod.at("spec").at("containers").at(0); }

Json VariableOf(const Json& pod, const std::string& name) {
  for (const Json& entry : pod.at("spec").at("containers").at(0).at("env")) {
    if (entry["name"] == name) return entry.value("value", entry.value("valueFrom", Json()));
  }
  return nullptr;
}

std::string Launcher(const Json& pod) { return Container(pod).at("command").at(2); }

constexpr char kMasterAndWorkers[] = "spec: {Master: {}, Worker: {replicas: 2}}";

TEST(IndexedJobs, EachRoleIsAJobThatNeverRetriesAndOneServiceNamesThem) {
  std::vector<Json> objects = Objects(IndexedJobs(), MakeJob("PyTorch", kMasterAndWorkers));
  ASSERT_EQ(objects.size(), 3);
  Json& workers = objects[2];
  EXPECT_EQ(workers["metadata"]["name"], "x-0123456789ab-2-worker");
  EXPECT_EQ(workers["spec"]["completions"], 2);
  EXPECT_EQ(workers["spec"]["backoffLimitPerIndex"], 0);
  Json& pod = workers["spec"]["template"];
  EXPECT_EQ(pod["spec"]["subdomain"], objects[0]["metadata"]["name"]);
  for (const auto& selected : objects[0]["spec"]["selector"].items()) {
    EXPECT_EQ(pod["metadata"]["labels"][selected.key()], selected.value());
  }
  EXPECT_EQ(VariableOf(pod, "MASTER_ADDR"), "x-0123456789ab-2-master-0.x-0123456789ab-2");
  EXPECT_THAT(Launcher(pod), AllOf(HasSubstr("export RANK=$$((SLIPWAY_INDEX + 1))"),
                                   HasSubstr("'x-0123456789ab-2-worker-' 2 '.x-0123456789ab-2'")));
}

TEST(IndexedJobs, OnlySlipwaysOwnReferenceToTheIndexIsExpanded) {
  const Json pod = FirstPod(MakeJob("TensorFlow", R"yaml(
    meta: {cmd: "echo $(date) $$", envVars: {A: "$(HOME)"}}
    spec: {Worker: {replicas: 2}})yaml"));
  EXPECT_EQ(Container(pod)["args"].back(), "echo $$(date) $$$$");
  EXPECT_EQ(VariableOf(pod, "A"), "$$(HOME)");
  EXPECT_THAT(VariableOf(pod, "TF_CONFIG").get<std::string>(), HasSubstr(":$(SLIPWAY_INDEX)}"));
  EXPECT_EQ(Container(pod)["env"][0]["name"], "SLIPWAY_INDEX");
}

TEST(IndexedJobs, ALoneProgramNeedsNoShellAndIsNotProcessOne) {
  Json pod =
      FirstPod(MakeJob("Generic", "{meta: {cmd: null, command: [/train, -v]}, spec: {a: {}}}"));
  EXPECT_EQ(Container(pod)["command"], Yaml("[/train, -v]"));
  EXPECT_EQ(pod["spec"]["shareProcessNamespace"], true);
}

TEST(IndexedJobs, LimitsFollowRequests) {
  const Job job = MakeJob("Generic", "spec: {a: {resources: 'amd.com/gpu=1,cpu=2,memory=1Gi'}}");
  EXPECT_EQ(Container(FirstPod(job, {.backend = {.memory_limit_factor = 1.5}}))["resources"],
            Yaml("{requests: {amd.com/gpu: '1', cpu: '2', memory: 1Gi},"
                 " limits: {amd.com/gpu: '1', memory: 1536Mi}}"));
}

TEST(IndexedJobs, ATasksOptionsAreMergedOverTheExperiments) {
  Json pod = FirstPod(MakeJob("Generic", R"(
    kubernetes: {nodeSelector: {zone: a, pool: cpu}, tolerations: [{key: x}], shmSize: 1Gi}
    spec:
      a:
        kubernetes:
          nodeSelector: {pool: gpu}
          tolerations: [{key: z, tolerationSeconds: 0}]
          secretEnvVars: {KEY: {name: s, key: k}})"));
  EXPECT_EQ(pod["spec"]["nodeSelector"], Yaml("{zone: a, pool: gpu}"));
  EXPECT_EQ(pod["spec"]["tolerations"], Yaml("[{key: x}, {key: z, tolerationSeconds: 0}]"));
  EXPECT_EQ(pod["spec"]["volumes"].back()["emptyDir"], Yaml("{medium: Memory, sizeLimit: 1Gi}"));
  EXPECT_EQ(VariableOf(pod, "KEY"), Yaml("secretKeyRef: {name: s, key: k}"));
}

TEST(IndexedJobs, AQueuedJobStartsSuspended) {
  const Job job = MakeJob("Generic", "{kubernetes: {queueName: q}, spec: {a: {}}}");
  Json object = Objects(IndexedJobs(), job).back();
  EXPECT_EQ(object["metadata"]["labels"]["kueue.x-k8s.io/queue-name"], "q");
  EXPECT_THAT(IndexedJobs().Read(job, kJobs, object).waiting, HasSubstr("Kueue"));
}

TEST(IndexedJobs, AnEntrypointGetsItsRankBehindAGateAndItsPeersInVariables) {
  const Job job =
      MakeJob("PyTorch", "{meta: {cmd: null, args: [$a]}, spec: {Master: {}, Worker: {}}}");
  const Json pod = Objects(IndexedJobs(), job).back()["spec"]["template"];
  EXPECT_FALSE(Container(pod).contains("command"));
  EXPECT_EQ(Container(pod)["args"], Yaml("[$$a]"));
  EXPECT_EQ(VariableOf(pod, "RANK"), "$(SLIPWAY_RANK)");
  EXPECT_THAT(Text(VariableOf(pod, "SLIPWAY_HOSTS_MASTER"), {}), HasSubstr("-master-0."));
  EXPECT_EQ(pod["spec"]["schedulingGates"].size(), 1);
  EXPECT_FALSE(FirstPod(job)["spec"].contains("schedulingGates"));
}

TEST(IndexedJobs, AWideGroupLooksUpOnePeerOfEachRole) {
  const std::string script = Launcher(FirstPod(MakeJob("Generic", "spec: {a: {replicas: 1000}}")));
  EXPECT_THAT(script, HasSubstr("wait_for 'x-0123456789ab-2-a-' 1 "));
}

TEST(Names, TheLongestRoleFitsAHostName) {
  const std::string role(20, 'A');
  EXPECT_THAT(
      absl::StrCat(AttemptName({"x-0123456789ab", 2147483647}), "-", RoleInName(role), "-99999"),
      MatchesRegex("[a-z][-a-z0-9]{0,62}"));
}

TEST(PodPatch, ItMergesByNameAndCannotBreakWhatSlipwayReliesOn) {
  const auto patch = std::make_shared<const Json>(ParsePodPatch(R"(
    metadata: {labels: {team: ml, slipway.io/role: other}}
    spec:
      restartPolicy: Always
      enableServiceLinks: null
      volumes: [{name: data, secret: {defaultMode: 0400}}]
      containers:
        - {name: proxy, image: p}
        - {name: main, volumeMounts: [{name: data, mountPath: /data}]})")
                                                      .value());
  Json pod = Objects(TrainingJobs(), MakeJob("PyTorch", "spec: {Worker: {}}"), {.patch = patch})
                 .front()["spec"]["pytorchReplicaSpecs"]["Worker"]["template"];
  EXPECT_EQ(pod["metadata"]["labels"]["team"], "ml");
  EXPECT_EQ(pod["metadata"]["labels"][kRoleLabel], "worker");
  EXPECT_FALSE(pod["spec"].contains("restartPolicy"));
  EXPECT_FALSE(pod["spec"].contains("enableServiceLinks"));
  EXPECT_EQ(pod["spec"]["volumes"].back()["secret"]["defaultMode"], 256);
  EXPECT_EQ(Container(pod)["name"], "pytorch");
  EXPECT_EQ(Container(pod)["volumeMounts"].size(), 3);
  EXPECT_EQ(pod["spec"]["containers"][1]["name"], "proxy");
}

TEST(PodPatch, OneOfTheWrongShapeIsRefused) {
  EXPECT_THAT(ParsePodPatch("affinity: {}").status().ToString(), HasSubstr("under `spec`"));
  EXPECT_THAT(ParsePodPatch("spec: {containers: [{}]}").status().ToString(), HasSubstr("\"main\""));
  EXPECT_FALSE(ParsePodPatch("metadata: {labels: []}").ok());
  EXPECT_FALSE(ParsePodPatch("spec: &a {x: *a}").ok());
}

TEST(Yaml, WhatIsPrintedReadsBackTheSame) {
  const Json texts = {"1",  "true", "no",   "y",      "null",  "~", "",     "1e3",       "a: b",
                      " a", "a #b", "a\nb", "a\nb\n", "a\n\n", "é", "a\tb", "x-1\n y\n", "Null"};
  const Json value = {{"texts", texts}, {"8", 8}, {"empty", Json::object()}, {"on", true}};
  EXPECT_EQ(Yaml(ToYaml(value)), value);
}

TEST(Policy, ByDefaultOnlyTheContextsNamespaceAndNoNamedAccountAreAllowed) {
  const Job job = MakeJob("Generic", "spec: {a: {kubernetes: {serviceAccountName: admin}}}");
  const Violations violations = Policy::Create({}, "default")->Check(job);
  ASSERT_EQ(violations.size(), 2);
  EXPECT_EQ(violations[0].field(), "meta.namespace");
  EXPECT_EQ(violations[1].field(), "spec.a.kubernetes.serviceAccountName");
}

TEST(Policy, AnAccountCanBeAllowedInOneNamespace) {
  const Job job = MakeJob("Generic", "{kubernetes: {serviceAccountName: s}, spec: {a: {}}}");
  const auto violations = [&job](const std::string& accounts) {
    const Options options{.allowed_namespaces = {"*"}, .allowed_service_accounts = {accounts}};
    return Policy::Create(options, "default")->Check(job).size();
  };
  EXPECT_EQ(violations("t, ml/s"), 0);
  EXPECT_EQ(violations("web/s"), 1);
}

TEST(TrainingJobs, ATfJobWaitsForAllWorkersAndKeepsItsPods) {
  Json spec =
      Objects(TrainingJobs(), MakeJob("TensorFlow", "spec: {Ps: {}, Worker: {}}"))[0]["spec"];
  EXPECT_EQ(spec["successPolicy"], "AllWorkers");
  EXPECT_EQ(spec["runPolicy"], Yaml("cleanPodPolicy: None"));
  EXPECT_EQ(spec["tfReplicaSpecs"]["PS"]["restartPolicy"], "Never");
}

TEST(TrainingJobs, APyTorchJobWithNoMasterMeetsAtItsFirstWorker) {
  const Json pod = Objects(TrainingJobs(), MakeJob("PyTorch", "spec: {Worker: {replicas: 2}}"))
                       .front()["spec"]["pytorchReplicaSpecs"]["Worker"]["template"];
  EXPECT_EQ(VariableOf(pod, "MASTER_ADDR"), "x-0123456789ab-2-worker-0");
  EXPECT_EQ(VariableOf(pod, "RANK"), "$(SLIPWAY_INDEX)");
  EXPECT_THAT(Launcher(pod), HasSubstr("export WORLD_SIZE='2'"));
}

TEST(TrainingJobs, WhatTheOperatorCannotRunBecomesIndexedJobsWithAWarning) {
  for (const char* framework : {"Generic", "XGBoost"}) {
    const Job job = MakeJob(framework, "spec: {Worker: {}}");
    Findings findings;
    TrainingJobs().Check(job, {}, findings);
    EXPECT_EQ(findings.warnings.size(), 1);
    EXPECT_EQ(Objects(TrainingJobs(), job).back()["kind"], "Job");
  }
}

TEST(Replicas, AJobsCountsStandInForPodsThatWentUnseen) {
  const Job job = MakeJob("Generic", "spec: {a: {replicas: 4}}");
  const WorkloadStatus status = IndexedJobs().Read(job, kJobs, Yaml(R"(
    metadata: {name: x-0123456789ab-2-a}
    status: {completedIndexes: "0,2-3", failedIndexes: "1"})"));
  Replicas replicas(job, {}, {});
  EXPECT_TRUE(replicas.Contradicts(status));
  replicas.Conclude(status, absl::UnixEpoch());
  std::vector<v1::Reason> reasons;
  for (const v1::Replica& replica : replicas.TakeChanges()) reasons.push_back(replica.reason());
  EXPECT_THAT(reasons, ElementsAre(v1::REASON_UNSPECIFIED, v1::REASON_PREEMPTED,
                                   v1::REASON_UNSPECIFIED, v1::REASON_UNSPECIFIED));
}

TEST(Replicas, APodThatWasReplacedDuringARestartEndsItsReplica) {
  const Job job = MakeJob("Generic", "spec: {a: {}}");
  Replicas before(job, {}, {});
  ASSERT_TRUE(before.Assign({"a", 0}, "first"));
  Memo memo;
  before.AddTo(memo);

  Replicas after(job, {}, Memo::Parse(memo.ToString()).value());
  EXPECT_FALSE(after.Assign({"a", 0}, "second"));
  after.Conclude({}, absl::UnixEpoch());
  EXPECT_EQ(after.TakeChanges().at(0).reason(), v1::REASON_PREEMPTED);
}

}  // namespace
}  // namespace slipway::submitter::kubernetes

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/services/validator/verdict.h"

namespace slipway::validator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

// A PyTorchJob of one Worker, with further fields of its container, pod and spec.
std::string Manifest(const std::string& container, const std::string& pod = "",
                     const std::string& spec = "") {
  return absl::StrCat(
      "apiVersion: kubeflow.org/v1\nkind: PyTorchJob\nmetadata: {name: a}\nspec:\n  ", spec,
      "\n  pytorchReplicaSpecs:\n    Worker:\n      template:\n        spec:\n          ", pod,
      "\n          containers: [{name: pytorch, image: i, ", container, "}]\n");
}

v1::TaskSpec WorkerOf(const std::string& text) { return Accepted(text).spec().at("Worker"); }

std::string TrainJob(const std::string& spec) {
  return absl::StrCat(
      "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nmetadata: {name: a}\nspec: {",
      spec, "}\n");
}

constexpr char kRuntime[] = R"yaml(apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: ours}
spec:
  mlPolicy: {numNodes: 4, jax: {}}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec:
              template:
                spec:
                  nodeSelector: {pool: a, zone: z}
                  containers:
                    - {name: node, image: base, command: [run], env: [{name: A, value: runtime}]}
)yaml";

TEST(Manifests, AllThatKubectlPrintsOfAJobBecomesItsSpec) {
  const std::string printed = R"yaml(
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: kubeflow.org/v1
  kind: TFJob
  metadata:
    annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
    labels: {kueue.x-k8s.io/queue-name: lab, team: vision}
    creationTimestamp: "2030-01-01T00:00:00Z"
    generation: 2
    name: digits
    namespace: ml
    resourceVersion: "41"
    uid: 0a1b
  spec:
    runPolicy: {backoffLimit: 1, activeDeadlineSeconds: 60, suspend: true}
    tfReplicaSpecs:
      PS:
        template:
          metadata: {creationTimestamp: null}
          spec:
            containers: [{name: tensorflow, image: serve, args: [--ps], resources: {}}]
      Worker:
        replicas: 2
        template:
          spec:
            securityContext: {}
            imagePullSecrets: [{name: registry}]
            volumes: [{name: keys, secret: {secretName: keys, defaultMode: 0400}}]
            containers:
              - name: tensorflow
                image: train
                command: [python, train.py]
                args: [--rate, "0.10"]
                env:
                  - {name: EMPTY}
                  - {name: KEY, valueFrom: {secretKeyRef: {name: hub, key: token}}}
                resources: {requests: {cpu: 2}, limits: {cpu: 2000m, nvidia.com/gpu: 1}}
                volumeMounts: [{name: keys, mountPath: /keys}]
  status: {conditions: [{type: Created, status: "True"}]}
)yaml";
  EXPECT_THAT(Warnings(Check(printed)), ElementsAre());
  EXPECT_THAT(Accepted(printed), SameAs(Accepted(R"yaml(
meta: {name: digits, namespace: ml, framework: TensorFlow}
runPolicy: {backoffLimit: 1, activeDeadlineSeconds: 60}
kubernetes: {queueName: lab, labels: {team: vision}}
spec:
  Ps: {image: serve, args: [--ps]}
  Worker:
    replicas: 2
    image: train
    command: [python, train.py]
    args: [--rate, "0.10"]
    envVars: {EMPTY: ""}
    resources: cpu=2,nvidia.com/gpu=1
    kubernetes:
      imagePullSecrets: [registry]
      secretEnvVars: {KEY: {name: hub, key: token}}
      volumes: [{name: keys, secret: {secretName: keys, defaultMode: 256}}]
      volumeMounts: [{name: keys, mountPath: /keys}]
)yaml")));
}

TEST(Manifests, WhatCannotBeHonouredIsRefusedByItsName) {
  const std::string pod = "spec.pytorchReplicaSpecs.Worker.template.spec.";
  for (const auto& [text, field] : std::vector<std::pair<std::string, std::string>>{
           {Manifest("args: [a], livenessProbe: {exec: {command: [a]}}"),
            pod + "containers[0].livenessProbe"},
           {Manifest("args: [a], comand: [a]"), pod + "containers[0].comand"},
           {Manifest("args: [a], env: [{name: A, valueFrom: {fieldRef: {fieldPath: b}}}]"),
            "env[0].valueFrom.fieldRef"},
           {Manifest("args: [a]}, {name: sidecar, image: b"), pod + "containers[1]"},
           {Manifest("args: [a]", "hostNetwork: true"), pod + "hostNetwork"},
           {Manifest("args: [a]", "initContainers: [{name: b}]"), pod + "initContainers"},
           {Manifest("args: [a]", "", "elasticPolicy: {maxReplicas: 2}"), "spec.elasticPolicy"},
           {Manifest("args: [a]", "", "runPolicy: {suspend: true}"), "spec.runPolicy.suspend"},
           {Manifest("args: [a]", "", "runPolicy: {schedulingPolicy: {minAvailable: 5}}"),
            "minAvailable"},
           {Manifest("args: ['$(RANK)']"), pod + "containers[0].args"},
           {absl::StrReplaceAll(Manifest("args: [a]"), {{"PyTorchJob", "MPIJob"}}),
            "kind: \"MPIJob\""},
           {TrainJob("runtimeRef: {name: deepspeed-distributed}"), "spec.runtimeRef.name"},
           {TrainJob("runtimeRef: {name: jax-distributed}, initializer: {model: {storageUri: a}}"),
            "spec.initializer"},
           {kRuntime, "is a runtime"}}) {
    EXPECT_THAT(Check(text), IsRefused(field)) << text;
  }
}

TEST(Manifests, WhatSlipwaySupersedesGetsARemark) {
  EXPECT_THAT(Check(Manifest("args: [a]", "restartPolicy: OnFailure")),
              IsWarned("restartPolicy: is superseded"));
  EXPECT_THAT(Check(Manifest("args: [a]", "", "runPolicy: {cleanPodPolicy: All}")),
              IsWarned("cleanPodPolicy: is superseded"));
  const std::string burstable =
      Manifest("args: [a], resources: {requests: {memory: 1Gi}, limits: {memory: 2Gi}}");
  EXPECT_THAT(Check(burstable), IsWarned("limits.memory"));
  EXPECT_EQ(WorkerOf(burstable).resources(), "memory=2Gi");
}

TEST(Manifests, ABadValueIsToldOnItsOwnLine) {
  const v1::ValidateSpecResponse response =
      Check(Manifest("args: [a], resources: {limits: {memory: 2GB}}"));
  ASSERT_EQ(response.violations_size(), 1);
  EXPECT_EQ(response.violations(0).line(), 11);
}

TEST(Manifests, ReferencesMeanWhatTheyDoInKubernetes) {
  const std::string env = "env: [{name: A, value: x}, {name: B, value: '$(A)$(B)$(RANK)'}], ";
  const v1::TaskSpec known =
      WorkerOf(Manifest(env + "command: [sh, -c, '$(A) $$(A) $(date) $$ $']"));
  EXPECT_EQ(known.env_vars().at("B"), "x$(B)$(RANK)");
  EXPECT_THAT(known.command(), ElementsAre("sh", "-c", "x $(A) $(date) $ $"));
  EXPECT_EQ(WorkerOf(Manifest("command: [run], args: ['--at=$(MASTER_ADDR):1; rm', '']")).cmd(),
            R"('run' '--at='"${MASTER_ADDR}"':1; rm' '')");
}

TEST(Manifests, ATrainJobWinsOverItsPatchesAndThoseOverItsRuntime) {
  const std::string job = TrainJob(R"yaml(runtimeRef: {name: ours},
    trainer: {numNodes: 2, env: [{name: A, value: job}]},
    runtimePatches: [{manager: m, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node,
      template: {spec: {template: {spec: {nodeSelector: {pool: b},
        containers: [{name: node, env: [{name: A, value: patch}, {name: B, value: patch}]}]}}}}}]}}}}])yaml");
  EXPECT_THAT(Accepted(absl::StrCat(job, "---\n", kRuntime)), SameAs(Accepted(R"yaml(
meta: {name: a, framework: JAX}
spec:
  Worker: {replicas: 2, image: base, command: [run], envVars: {A: job, B: patch},
           kubernetes: {nodeSelector: {pool: b, zone: z}}}
)yaml")));
}

TEST(Manifests, LayersMergeAsTrainersDo) {
  const std::string runtime = absl::StrReplaceAll(
      kRuntime, {{"- name: node\n", "- name: node\n          groupName: default\n"},
                 {"env: [{name: A, value: runtime}]",
                  "args: [old], resources: {limits: {nvidia.com/gpu: 8}}, "
                  "env: [{name: A, value: small}, {name: B, value: /$(A)}]"}});
  const std::string job = TrainJob(
      "runtimeRef: {name: ours}, trainer: {args: [], env: [{name: A, value: big}], "
      "resourcesPerNode: {requests: {memory: 1288490188800m}}}");
  const v1::TaskSpec task = WorkerOf(absl::StrCat(runtime, "---\n", job));
  EXPECT_EQ(task.resources(), "memory=1288490188800m,nvidia.com/gpu=8");
  EXPECT_EQ(task.env_vars().at("B"), "/big");
  EXPECT_THAT(task.args(), ElementsAre());
}

TEST(Manifests, AValueThatNeedsASecretIsRefused) {
  EXPECT_THAT(
      Check(Manifest("args: [a], env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}, "
                     "{name: URL, value: 'u:$(A)'}]")),
      IsRefused("\"URL\""));
}

TEST(Manifests, AnAffinityToTheJobsOwnPodsStillSelectsThem) {
  const v1::PodAffinityTerm term =
      WorkerOf(
          Manifest("args: [a]",
                   "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                   "[{topologyKey: z, labelSelector: {matchLabels: "
                   "{training.kubeflow.org/job-name: a}}}]}}"))
          .kubernetes()
          .affinity()
          .pod_anti_affinity()
          .required_during_scheduling_ignored_during_execution(0);
  EXPECT_TRUE(term.label_selector().match_labels().empty());
  EXPECT_THAT(term.match_label_keys(), ElementsAre("slipway.io/experiment"));
}

TEST(Manifests, FilesOfJsonThatWerePutTogetherAreReadAlike) {
  const std::string head =
      R"({"apiVersion": "trainer.kubeflow.org/v1alpha1", "metadata": {"name": "a"}, )";
  const std::vector<std::string> documents = SplitDocuments(absl::StrCat(
      "\n", head, R"("kind": "ClusterTrainingRuntime", "spec": {"mlPolicy": {"numNodes": 3}}})",
      "\n\uFEFF", head,
      R"("kind": "TrainJob", "spec": {"runtimeRef": {"name": "a"}, "trainer": {"image": "i", "args": ["a"]}}})"));
  ASSERT_EQ(documents.size(), 1);
  EXPECT_EQ(WorkerOf(documents[0]).replicas(), 3);
}

TEST(Manifests, AnItemOfAListKeepsItsLines) {
  const std::string item =
      "- " + absl::StrReplaceAll(Manifest("args: [a]", "hostIPC: true"), {{"\n", "\n  "}}) + "\n";
  const std::vector<std::string> documents =
      SplitDocuments(absl::StrCat("apiVersion: v1\nitems:\n", item, item, "kind: List\n"));
  ASSERT_EQ(documents.size(), 2);
  EXPECT_EQ(Check(documents[1]).violations(0).line(), 24);
}

TEST(Manifests, AStandardRuntimeSaysWhichImageItAssumes) {
  const std::string job = TrainJob(
      "runtimeRef: {name: torch-distributed}, trainer: {command: [torchrun, a.py], numProcPerNode: "
      "2}");
  EXPECT_THAT(Check(job), IsWarned("pytorch/pytorch"));
  EXPECT_EQ(WorkerOf(job).nproc_per_node(), 2);
}

TEST(Manifests, EachJobOfAFileGetsItsRuntimesAndKeepsItsLines) {
  const std::string good = TrainJob("runtimeRef: {name: ours}");
  const std::vector<std::string> documents = SplitDocuments(absl::StrCat(
      good, "---\n", kRuntime, "---\n", TrainJob("runtimeRef: {name: ours}, typo: 1")));
  ASSERT_EQ(documents.size(), 2);
  EXPECT_EQ(WorkerOf(documents[0]).replicas(), 4);
  EXPECT_EQ(Check(documents[1]).violations(0).line(), 27);
}

TEST(Manifests, EachItemOfAListIsADocument) {
  const auto item = [](const char* name) {
    return absl::StrCat(
        "- {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: ", name,
        "}, spec: {runtimeRef: {name: jax-distributed}, trainer: {args: ['null', \"a\\nb\"]}}}\n");
  };
  const std::vector<std::string> documents =
      SplitDocuments(absl::StrCat("apiVersion: v1\nkind: List\nitems:\n", item("a"), item("b")));
  ASSERT_EQ(documents.size(), 2);
  EXPECT_EQ(Accepted(documents[1]).meta().name(), "b");
  EXPECT_THAT(WorkerOf(documents[1]).args(), ElementsAre("null", "a\nb"));
}

TEST(PodOptions, ArgsFollowACommandOrAnImageButNoCmd) {
  EXPECT_THAT(Check(kSpec, {"meta.args=[a]"}), IsRefused("meta.args"));
  EXPECT_THAT(Check(kSpec, {"spec.Worker.args=[a]"}), IsRefused("spec.Worker.args"));
  EXPECT_THAT(Check(kSpec, {"meta.cmd=null", "meta.args=[a]"}), IsRefused("meta.cmd: is missing"));
  EXPECT_THAT(Check(kSpec, {"meta.cmd=null", "environment.image=i"}), IsWarned("its image starts"));
  EXPECT_THAT(Warnings(Check(kSpec, {"meta.cmd=null", "meta.args=[a]", "environment.image=i"})),
              ElementsAre());
}

TEST(PodOptions, VolumesAndAffinityAreChecked) {
  for (const auto& [options, words] : std::vector<std::pair<std::string, std::string>>{
           {"volumes: [{name: a}]", "has no source"},
           {"volumes: [{name: a, emptyDir: {}, hostPath: {path: /}}]", "emptyDir and hostPath"},
           {"volumes: [{name: slipway-work, emptyDir: {}}]", "Slipway's own"},
           {"volumes: [{name: a, emptyDir: {}}], volumeMounts: [{name: b, mountPath: /b}]",
            "not among"},
           {"volumes: [{name: a, emptyDir: {}}], volumeMounts: [{name: a, mountPath: /a, subPath: "
            "../b}]",
            "leads out"},
           {"affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
            "[{topologyKey: a}]}}",
            "no pod matches"},
           {"affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: "
            "1, "
            "preference: {matchExpressions: [{key: a, operator: In}]}}]}}",
            "In needs some"}}) {
    EXPECT_THAT(Violations(Check(absl::StrCat(kSpec, "kubernetes: {", options, "}"))),
                Contains(HasSubstr(words)))
        << options;
  }
}

}  // namespace
}  // namespace slipway::validator

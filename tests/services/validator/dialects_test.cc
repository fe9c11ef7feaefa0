#include "tests/services/validator/verdict.h"

namespace slipway::validator {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

const std::string kMnist = R"(
meta: {name: mnist, namespace: lab, framework: TensorFlow, cmd: run, envVars: {RATE: "0.2"}}
environment: {image: "train:1"}
spec: {Ps: {resources: "cpu=1,memory=2G"}, Worker: {replicas: 2}})";

// With every key, as Submarine's server writes it.
const std::string kFetchedMnist = R"({
  "meta": {"experimentId": "experiment-1-0001", "name": "mnist", "namespace": "lab",
           "framework": "tensorflow", "cmd": "run", "envVars": {"RATE": 0.2}, "tags": []},
  "environment": {"name": null, "dockerImage": null, "description": null, "image": "train:1",
                  "kernelSpec": {"name": "", "channels": [], "pipDependencies": null}},
  "spec": {
    "Ps": {"replicas": 1, "resources": "cpu\u003d1,memory\u003d2G", "name": null, "image": null,
           "cmd": null, "envVars": null, "resourceMap": {"memory": "2G", "cpu": "1"}},
    "Worker": {"replicas": 2, "resources": null, "resourceMap": null, "cpu": null, "gpu": null}},
  "code": {"syncMode": null, "git": {"url": "", "password": null, "trustCerts": false}},
  "experimentHandlerSpec": {}})";

v1::ValidateSpecResponse Task(const std::string& fields) {
  return Check("meta: {name: a, framework: PyTorch, cmd: run}\nspec: {Worker: {" + fields + "}}");
}

std::string ResourcesOf(const std::string& fields) {
  return Accepted(Task(fields)).spec().at("Worker").resources();
}

TEST(Submarine, AFetchedSpecIsTheSpecThatWasSent) {
  EXPECT_THAT(Accepted(kFetchedMnist), SameAs(Accepted(kMnist)));
  EXPECT_THAT(Warnings(Check(kFetchedMnist)), IsEmpty());
}

TEST(Responses, GiveTheSpecThatTheyHold) {
  const std::string submarine =
      R"({"experimentId": "e", "uid": "u", "status": "Failed", "runningTime": null, "spec": )" +
      kFetchedMnist + "}";
  for (const std::string& response :
       {submarine,
        R"({"status": "OK", "code": 200, "attributes": {}, "result": )" + submarine + "}",
        R"({"id": "e", "etag": "1", "status": {"attempts": [{}]}, "spec": )" + kFetchedMnist + "}",
        R"({"warnings": [], "spec": )" + kFetchedMnist + "}"}) {
    EXPECT_THAT(Accepted(response), SameAs(Accepted(kMnist)));
  }
}

TEST(Responses, ARequestIsNotTakenForOne) {
  EXPECT_FALSE(Check(R"({"validateOnly": true, "spec": )" + kFetchedMnist + "}").has_spec());
  const std::string role_named_meta =
      "meta: {name: a, framework: Generic, cmd: x}\nspec: {meta: {}}";
  EXPECT_TRUE(Accepted(role_named_meta).spec().contains("meta"));
}

TEST(Submarine, TheJobFormIsTranslated) {
  const std::string job = R"(
name: mnist
librarySpec: {name: tensorflow, version: 2.1.0, image: "train:1", cmd: run, envVars: {RATE: 0.2}}
submitterSpec: {namespace: lab, configPath: null}
taskSpecs: {Ps: {resources: "cpu=1,memory=2G"}, Worker: {replicas: 2}})";
  EXPECT_THAT(Accepted(job), SameAs(Accepted(kMnist)));
  EXPECT_THAT(Check(job), IsWarned("librarySpec.version: has no effect"));
  EXPECT_THAT(Check(job + "\nmeta: {cmd: other}"), IsRefused("another name for meta.cmd"));
  EXPECT_THAT(Check(job + "\nspec: {Worker: {}}"),
              IsRefused("taskSpecs: is another name for spec"));
}

TEST(Submarine, WhatCannotBeHonouredIsRefusedByName) {
  EXPECT_THAT(Violations(Check(kSpec + R"(environment: {kernelSpec: {pipDependencies: [torch]}}
experimentHandlerSpec: {FILE_SYSTEM_TYPE: HDFS}
librarySpec: {nmae: a}
submitterSpec: {type: yarn, configPath: /config})")),
              ElementsAre(StartsWith("environment.kernelSpec: is not supported"),
                          StartsWith("experimentHandlerSpec: is not supported"),
                          StartsWith("librarySpec.nmae: is not a field; did you mean \"name\"?"),
                          StartsWith("submitterSpec.type: \"yarn\" is not supported"),
                          StartsWith("submitterSpec.configPath: is not supported")));
}

TEST(Environment, DockerImageIsImageAndANamePassesThrough) {
  const v1::ExperimentSpec spec = Accepted(kSpec + "environment: {dockerImage: a, name: b}");
  EXPECT_EQ(spec.environment().image(), "a");
  EXPECT_EQ(spec.environment().name(), "b");
  EXPECT_THAT(Check(kSpec + "environment: {dockerImage: a, image: b}"), IsRefused("which differs"));
  EXPECT_THAT(Check(kSpec + "environment: {description: a}"), IsWarned("is not kept"));
}

TEST(Environment, ATasksOwnGivesItsImage) {
  EXPECT_EQ(Accepted(Task("environment: {dockerImage: a}")).spec().at("Worker").image(), "a");
  EXPECT_THAT(Task("environment: {name: a}"), IsRefused("environment.name: is not supported"));
  EXPECT_THAT(Task("environment: {SEED: 1}"), IsRefused("envVars on the task"));
  EXPECT_THAT(Task("environment: a"), IsRefused("write {image: ...}"));
}

TEST(TypeEntry, NamesTheFramework) {
  EXPECT_THAT(Accepted("meta: {name: a, cmd: run}\nspec: {type: pytorch, Worker: {}}"),
              SameAs(Accepted(kSpec)));
  const std::string meta = "meta: {name: a, framework: Generic, cmd: run}\n";
  EXPECT_EQ(Accepted(meta + "spec: {type: generic, a: {}}").spec().size(), 1);
  EXPECT_TRUE(Accepted(meta + "spec: {type: {}}").spec().contains("type"));
  EXPECT_THAT(Check(meta + "spec: {type: PyTorch, a: {}}"),
              IsRefused("spec.type: is another name"));
}

TEST(TaskResources, MayBeAMappingOrFieldsOfTheTask) {
  const std::string normal = "cpu=2,memory=1Gi,nvidia.com/gpu=1";
  EXPECT_EQ(ResourcesOf("resources: {memory: 1Gi, vcores: 2, gpu: 1, rdma/ib: null}"), normal);
  EXPECT_EQ(ResourcesOf("cpu: 2, memory: 1Gi, gpu: '1'"), normal);
  EXPECT_EQ(ResourcesOf("resources: 'cpu=2,memory=1Gi', cpu: 2000m, gpu: 1"), normal);
  EXPECT_EQ(ResourcesOf("resourceMap: {cpu: 2, memory: 1Gi, gpu: 1}"), normal);
}

TEST(TaskResources, TwoThatDisagreeAreNeverSilent) {
  EXPECT_THAT(Task("resources: cpu=1, cpu: 2"), IsRefused("but resources has \"1\""));
  EXPECT_THAT(Task("resources: cpu=1, resourceMap: {cpu: 2}"), IsWarned("is not used"));
  EXPECT_EQ(ResourcesOf("resources: cpu=1, resourceMap: {cpu: 2}"), "cpu=1");
  EXPECT_THAT(Task("resources: {limits: {cpu: 1}}"), IsRefused("resources.limits: is a mapping"));
  EXPECT_THAT(Task("resources: {cpu: '1,gpu=8'}"), IsRefused("write one quantity"));
}

TEST(Code, TheOlderUrlMovesUnderGit) {
  EXPECT_EQ(Accepted(kSpec + "code: {syncMode: git, url: 'https://h/a'}").code().git().url(),
            "https://h/a");
}

TEST(Kubernetes, PullSecretsMayBeWrittenAsInAPod) {
  EXPECT_THAT(Accepted(kSpec + "kubernetes: {imagePullSecrets: [{name: a}, b]}")
                  .kubernetes()
                  .image_pull_secrets(),
              ElementsAre("a", "b"));
}

}  // namespace
}  // namespace slipway::validator

#include "services/submitter/backends/kubernetes/diagnosis.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "services/submitter/backends/kubernetes/kubeflow/conditions.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

using testing::HasSubstr;

// A pod whose container has `state`, and which has the fields of `rest`.
PodDiagnosis Diagnose(const std::string& state, const std::string& rest = "{}") {
  Json pod = ParseYaml(rest).value();
  pod["metadata"]["annotations"][kContainerAnnotation] = "main";
  pod["status"]["containerStatuses"] =
      ParseYaml(
          absl::StrCat("[{name: a-sidecar, state: {running: {}}}, {name: main, image: i, state: {",
                       state, "}}]"))
          .value();
  return DiagnosePod(pod);
}

std::string Exited(const std::string& fields) {
  return absl::StrCat("terminated: {startedAt: '2026-01-01T00:00:00Z', ",
                      "finishedAt: '2026-01-01T00:00:10Z', ", fields, "}");
}

std::string DeletedAt(const std::string& deadline) {
  return absl::StrCat("metadata: {deletionGracePeriodSeconds: 30, deletionTimestamp: '2026-01-01T",
                      deadline, "Z'}");
}

constexpr char kRunning[] = "running: {startedAt: '2026-01-01T00:00:00Z'}";

TEST(Diagnosis, TheCommandsContainerDecidesWhileASidecarRuns) {
  const PodDiagnosis pod = Diagnose(Exited("exitCode: 0"), "status: {phase: Running}");
  EXPECT_EQ(pod.replica.state(), v1::REPLICA_STATE_SUCCEEDED);
  EXPECT_TRUE(pod.ended);
}

TEST(Diagnosis, APodWindsDownFromItsLastContainersEndToItsLastPhase) {
  const auto winds_down = [](const std::string& phase) {
    const std::string container = absl::StrCat("{state: {", Exited("exitCode: 1"), "}}");
    const std::string status =
        absl::StrCat("status: {phase: ", phase, ", containerStatuses: [", container, "]}");
    return DiagnosePod(ParseYaml(status).value()).winding_down;
  };
  EXPECT_TRUE(winds_down("Running"));
  EXPECT_FALSE(winds_down("Failed"));
  EXPECT_FALSE(Diagnose(Exited("exitCode: 0"), "status: {phase: Running}").winding_down);
}

TEST(Diagnosis, AnOomKillIsAFailureEvenWithExitZero) {
  const v1::Replica replica = Diagnose(Exited("exitCode: 0, reason: OOMKilled")).replica;
  EXPECT_EQ(replica.state(), v1::REPLICA_STATE_FAILED);
  EXPECT_EQ(replica.reason(), v1::REASON_OOM_KILLED);
}

TEST(Diagnosis, APlainKillIsNoOom) {
  EXPECT_EQ(Diagnose(Exited("exitCode: 137, reason: Error")).replica.reason(),
            v1::REASON_UNSPECIFIED);
}

TEST(Diagnosis, AProgramThatCannotStartGetsTheShellsCode) {
  const auto code = [](const std::string& why) {
    return Diagnose(absl::StrCat("terminated: {exitCode: 128, reason: StartError, message: '", why,
                                 "'}"))
        .replica.exit_code();
  };
  EXPECT_EQ(code(R"(exec: "x": executable file not found in $PATH)"), 127);
  EXPECT_EQ(code(R"(exec: "/etc": permission denied)"), 126);
  EXPECT_EQ(code("error mounting: no such file or directory"), 128);
}

TEST(Diagnosis, TheLaunchersNoteRefinesTheEndOnlyIfItIsPlausible) {
  const auto nanos = [](const std::string& note) {
    return Diagnose(Exited("exitCode: 1, message: 'slipway: ended at " + note + "'"))
        .replica.end_time()
        .nanos();
  };
  EXPECT_EQ(nanos("1767225610.250000000"), 250'000'000);
  EXPECT_EQ(nanos("1767225610.%N"), 0);
  EXPECT_EQ(nanos("5.250000000"), 0);
}

TEST(Diagnosis, ADeletedPodIsPreemptedAtOnceAndWhateverItExitsWith) {
  const PodDiagnosis running = Diagnose(kRunning, DeletedAt("00:00:35"));
  EXPECT_EQ(running.replica.reason(), v1::REASON_PREEMPTED);
  EXPECT_FALSE(running.ended);
  EXPECT_EQ(Diagnose(Exited("exitCode: 0"), DeletedAt("00:00:35")).replica.reason(),
            v1::REASON_PREEMPTED);
}

TEST(Diagnosis, ASuccessFromBeforeTheDeletionStands) {
  EXPECT_EQ(Diagnose(Exited("exitCode: 0"), DeletedAt("00:00:45")).replica.state(),
            v1::REPLICA_STATE_SUCCEEDED);
}

TEST(Diagnosis, AnEvictionIsFreeUnlessThePodBrokeItsOwnLimit) {
  const auto evicted = [](const std::string& why) {
    return Diagnose(Exited("exitCode: 137"),
                    "status: {phase: Failed, reason: Evicted, message: '" + why + "'}")
        .replica;
  };
  EXPECT_EQ(evicted("The node was low on resource: memory.").reason(), v1::REASON_PREEMPTED);
  const v1::Replica own = evicted(R"(Usage of EmptyDir volume "v" exceeds the limit "1Gi".)");
  EXPECT_EQ(own.state(), v1::REPLICA_STATE_FAILED);
  EXPECT_EQ(own.reason(), v1::REASON_UNSPECIFIED);
  EXPECT_THAT(own.message(), HasSubstr("EmptyDir"));
}

TEST(Diagnosis, APodThatItsNodeTurnsAwayIsPreempted) {
  const PodDiagnosis pod = Diagnose("", "status: {phase: Failed, reason: OutOfcpu}");
  EXPECT_EQ(pod.replica.reason(), v1::REASON_PREEMPTED);
  EXPECT_FALSE(pod.started);
}

TEST(Diagnosis, AnUnschedulablePodSpeaksInTheSchedulersWords) {
  const PodDiagnosis pod = Diagnose(
      "", "status: {conditions: [{type: PodScheduled, status: 'False', message: 0/3 nodes}]}");
  EXPECT_EQ(pod.replica.message(), "cannot be scheduled: 0/3 nodes");
}

TEST(Diagnosis, OnlyARegistrysRefusalIsHopeless) {
  const auto hopeless = [](const std::string& reason, const std::string& why) {
    return Diagnose(absl::StrCat("waiting: {reason: ", reason, ", message: '", why, "'}"))
        .hopeless.has_value();
  };
  EXPECT_TRUE(hopeless("ErrImagePull", "failed to resolve reference: r/i:1: not found"));
  EXPECT_TRUE(hopeless("ImagePullBackOff", "Back-off: ErrImagePull: pull access denied"));
  EXPECT_TRUE(hopeless("InvalidImageName", ""));
  EXPECT_FALSE(hopeless("ErrImagePull", "dial tcp: lookup r: no such host"));
  EXPECT_FALSE(hopeless("ErrImagePull", "unexpected status: 503 Service Unavailable"));
  EXPECT_FALSE(hopeless("ErrImagePull", "429 Too Many Requests"));
  EXPECT_FALSE(hopeless("CreateContainerConfigError", "secret s: not found"));
}

TEST(Diagnosis, AFullQuotaIsAWaitAndABrokenRuleIsNot) {
  const auto obstacle = [](const std::string& why) {
    return DiagnoseEvent({{"reason", "FailedCreate"},
                          {"message", "Error creating: pods \"x-abcde\" is forbidden: " + why}})
        .value();
  };
  EXPECT_FALSE(obstacle("exceeded quota: q").hopeless);
  EXPECT_EQ(obstacle("exceeded quota: q").message, "Kubernetes refuses a pod: exceeded quota: q");
  EXPECT_TRUE(obstacle("violates PodSecurity \"restricted:latest\"").hopeless);
}

kubeflow::JobState StateWith(const std::vector<std::pair<std::string, std::string>>& conditions) {
  Json object = Json::object();
  for (const auto& [type, status] : conditions) {
    object["status"]["conditions"].push_back({{"type", type}, {"status", status}});
  }
  return kubeflow::ReadCondition(object).state;
}

TEST(KubeflowConditions, NoStatusMeansThatNoOperatorHasSeenTheJob) {
  EXPECT_EQ(StateWith({}), kubeflow::JobState::kUnseen);
}

TEST(KubeflowConditions, PriorityCountsAndPositionDoesNot) {
  EXPECT_EQ(StateWith({{"Created", "True"}, {"Succeeded", "True"}, {"Running", "True"}}),
            kubeflow::JobState::kSucceeded);
  EXPECT_EQ(StateWith({{"Failed", "True"}, {"Succeeded", "True"}}), kubeflow::JobState::kFailed);
  EXPECT_EQ(StateWith({{"Succeeded", "True"}, {"Failed", "True"}}), kubeflow::JobState::kFailed);
}

TEST(KubeflowConditions, AFalseConditionDoesNotCount) {
  EXPECT_EQ(StateWith({{"Running", "True"}, {"Suspended", "False"}}), kubeflow::JobState::kRunning);
}

TEST(Diagnosis, ARebootIsNoExitCode) {
  const PodDiagnosis pod =
      Diagnose(Exited("exitCode: 255, reason: Unknown"), "spec: {nodeName: n2}");
  EXPECT_EQ(pod.replica.reason(), v1::REASON_PREEMPTED);
  EXPECT_EQ(pod.replica.message(), "its node n2 restarted");
  EXPECT_EQ(Diagnose(Exited("exitCode: 255, reason: Error")).replica.reason(),
            v1::REASON_UNSPECIFIED);
}

TEST(Diagnosis, AGapInANodesOwnStoreIsNoMissingImage) {
  const PodDiagnosis pod = Diagnose(
      "waiting: {reason: ErrImagePull, message: 'code = NotFound desc = failed to unpack: parent "
      "snapshot sha256:ab does not exist: not found'}",
      "spec: {nodeName: n2}");
  EXPECT_FALSE(pod.hopeless);
  EXPECT_EQ(pod.replica.reason(), v1::REASON_PREEMPTED);
  EXPECT_THAT(pod.replica.message(), HasSubstr("node n2"));
}

TEST(Diagnosis, AnOomKillThatTheRuntimeMissedShowsInTheLaunchersEnd) {
  const auto reason = [](const std::string& fields, const std::string& more = "") {
    return Diagnose(Exited("reason: Error, " + fields),
                    "spec: {containers: [{name: main, command: [sh, -c, x, slipway], resources: "
                    "{limits: {memory: 1Gi}}}]" +
                        more + "}")
        .replica.reason();
  };
  EXPECT_EQ(reason("exitCode: 137"), v1::REASON_OOM_KILLED);
  EXPECT_EQ(reason("exitCode: 1, message: 'slipway: out of memory'"), v1::REASON_OOM_KILLED);
  EXPECT_EQ(reason("exitCode: 137, message: 'slipway: ended at 1'"), v1::REASON_UNSPECIFIED);
  EXPECT_EQ(reason("exitCode: 137", ", activeDeadlineSeconds: 1"), v1::REASON_UNSPECIFIED);
}

TEST(Diagnosis, OnlyAPodThatIsNotReadyThoughItsContainersAreHasLostItsNode) {
  const auto lost = [](const std::string& containers_ready) {
    return Diagnose(kRunning,
                    "status: {conditions: [{type: Ready, status: 'False'}, {type: ContainersReady, "
                    "status: '" +
                        containers_ready + "'}]}")
        .node_lost.has_value();
  };
  EXPECT_TRUE(lost("True"));
  EXPECT_FALSE(lost("False"));
}

}  // namespace
}  // namespace slipway::submitter::kubernetes

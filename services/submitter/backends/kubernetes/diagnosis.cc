#include "services/submitter/backends/kubernetes/diagnosis.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "common/spec/quantity.h"
#include "services/submitter/backend/code_fetch.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backend/resource_use.h"
#include "services/submitter/backends/kubernetes/render/code.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr size_t kMaxMessageBytes = 1000;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;
constexpr int kKilled = 137;
// Kubeflow's operator adds it to Workers, to wait some 200 seconds for their Master.
constexpr char kWaitForMaster[] = "init-pytorch";

bool ContainsAny(absl::string_view text, std::initializer_list<absl::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [text](absl::string_view phrase) { return absl::StrContains(text, phrase); });
}

// All of `text` if it lacks the marker.
absl::string_view After(absl::string_view text, absl::string_view marker) {
  const size_t position = text.find(marker);
  return position == absl::string_view::npos ? text : text.substr(position + marker.size());
}

// The reason and message of a status, state or condition.
std::string Words(const Json& source) {
  const std::string& message = Text(source, {"message"});
  return absl::StrCat(Text(source, {"reason"}), message.empty() ? "" : ": ", message);
}

const Json& StateOf(const Json& pod, const std::string& container) {
  const Json& statuses = Field(pod, {"status", "containerStatuses"});
  for (const Json& status : statuses) {
    if (Text(status, {"name"}) == container) return Field(status, {"state"});
  }
  return Field(statuses, {"state"});
}

// The launcher's time, where it agrees with the kubelet's whole seconds: the container ends a
// little later. An OOM kill keeps the whole second, so that it comes before the failures of peers
// in that second.
absl::Time EndTime(const Json& terminated) {
  const absl::Time coarse = TimeAt(terminated, {"finishedAt"});
  const absl::string_view message = Text(terminated, {"message"});
  absl::string_view note = absl::ClippedSubstr(message, message.rfind(kEndTimePrefix));
  absl::Duration since_epoch;
  if (Text(terminated, {"reason"}) == "OOMKilled" || !absl::ConsumePrefix(&note, kEndTimePrefix) ||
      !absl::ParseDuration(absl::StrCat(absl::StripAsciiWhitespace(note), "s"), &since_epoch)) {
    return coarse;
  }
  const absl::Time fine = absl::UnixEpoch() + since_epoch;
  return absl::AbsDuration(fine - coarse) < absl::Seconds(2) + kDrainTime ? fine : coarse;
}

void ReadExit(const Json& terminated, v1::Replica& replica) {
  const std::string& reason = Text(terminated, {"reason"});
  const std::string& message = Text(terminated, {"message"});
  int code = static_cast<int>(Number(terminated, {"exitCode"}));
  if (reason == "StartError" || reason == "ContainerCannotRun") {
    replica.set_message(std::string(After(message, "container process: ")));
    if (absl::StrContains(message, "exec: ")) {
      code = ContainsAny(message, {"not found", "no such file"}) ? kNotFound : kCannotExecute;
    }
    if (absl::StrContains(message, "OOM-killed")) replica.set_reason(v1::REASON_OOM_KILLED);
  }
  // Under cgroup v1 the kernel kills one process, and its parent may go on to exit 0.
  if (reason == "OOMKilled") replica.set_reason(v1::REASON_OOM_KILLED);
  replica.set_exit_code(code);
  const bool succeeded = code == 0 && replica.reason() == v1::REASON_UNSPECIFIED;
  replica.set_state(succeeded ? v1::REPLICA_STATE_SUCCEEDED : v1::REPLICA_STATE_FAILED);
  if (succeeded) replica.set_message(JoinNotes(ReadNotes(message)));
  if (const size_t use = message.rfind(kUsePrefix); use != std::string::npos) {
    *replica.mutable_use() = ReadResourceUse(message.substr(use));
  }
  if (const absl::Time end = EndTime(terminated); end != absl::InfinitePast()) {
    *replica.mutable_end_time() = ToProto(end);
  }
}

// A container that was killed for its memory, and could not tell its peak, had reached its limit.
void AssumePeakAtLimit(const Json& pod, const std::string& name, v1::Replica& replica) {
  if (replica.reason() != v1::REASON_OOM_KILLED || replica.use().has_peak_memory_bytes()) return;
  for (const Json& container : Field(pod, {"spec", "containers"})) {
    const auto limit = ParseQuantity(Text(container, {"resources", "limits", "memory"}));
    if (limit.ok() && Text(container, {"name"}) == name) {
      replica.mutable_use()->set_peak_memory_bytes(*limit);
    }
  }
}

// A runtime can miss an out-of-memory kill under cgroup v2, where the kernel ends the whole
// container. The launcher is process 1, which nothing inside can kill, and it signs off as it ends.
bool LauncherShowsOom(const Json& pod, const std::string& name, const Json& terminated) {
  const std::string& message = Text(terminated, {"message"});
  if (absl::StrContains(message, kOutOfMemoryLine)) return true;
  const Json& spec = Field(pod, {"spec"});
  const Json& containers = Field(spec, {"containers"});
  const auto is_limited_launcher = [&name](const Json& container) {
    const Json& command = Field(container, {"command"});
    return Text(container, {"name"}) == name && !command.empty() &&
           command.back() == kLauncherName &&
           !Text(container, {"resources", "limits", "memory"}).empty();
  };
  return Number(terminated, {"exitCode"}) == kKilled && Text(terminated, {"reason"}) == "Error" &&
         !absl::StrContains(message, kEndTimePrefix) && !spec.contains("activeDeadlineSeconds") &&
         Text(pod, {"status", "reason"}).empty() && !IsTrue(spec, {"shareProcessNamespace"}) &&
         !IsTrue(spec, {"hostPID"}) &&
         std::any_of(containers.begin(), containers.end(), is_limited_launcher);
}

struct FoundRemoval {
  std::string message;
  // InfinitePast if it is not known.
  absl::Time time = absl::InfinitePast();
  Removal kind;
};

// Whether the pod has been, or is being, taken away through no fault of its own.
std::optional<FoundRemoval> FindRemoval(const Json& pod, const Json& terminated) {
  const Json& status = Field(pod, {"status"});
  const std::string& node_name = Text(pod, {"spec", "nodeName"});
  const std::string node = node_name.empty() ? "its node" : "its node " + node_name;
  if (const Json& disruption = Condition(pod, "DisruptionTarget"); !disruption.is_null()) {
    return FoundRemoval{
        absl::StrCat("its pod was taken away", node_name.empty() ? "" : " from node ", node_name,
                     " (", Words(disruption), ")"),
        TimeAt(disruption, {"lastTransitionTime"})};
  }
  if (const absl::Time deadline = TimeAt(pod, {"metadata", "deletionTimestamp"});
      deadline != absl::InfinitePast()) {
    const auto grace = absl::Seconds(Number(pod, {"metadata", "deletionGracePeriodSeconds"}));
    return FoundRemoval{"its pod was deleted", deadline - grace, {.is_deletion = true}};
  }
  // This is how a runtime finds the containers that ran before a reboot.
  if (Text(terminated, {"reason"}) == "Unknown") {
    return FoundRemoval{.message = node + " restarted", .kind = {.is_undated = true}};
  }
  // A kubelet that turns a pod away or evicts it gives a reason, such as OutOfcpu or Evicted.
  const bool own_fault = Text(status, {"reason"}) == "DeadlineExceeded" ||
                         ContainsAny(Text(status, {"message"}), {"exceeds the", "exceeded its"});
  if (Text(status, {"phase"}) == "Failed" && !Text(status, {"reason"}).empty() && !own_fault) {
    return FoundRemoval{absl::StrCat(node, " gave it up (", Words(status), ")")};
  }
  if (Text(terminated, {"reason"}) == "ContainerStatusUnknown" && !own_fault) {
    return FoundRemoval{.message = node + " lost the container", .kind = {.is_undated = true}};
  }
  return std::nullopt;
}

// The runtime misses a part of its own store, which no wait and no other registry would mend.
bool IsNodesFault(absl::string_view message) {
  return ContainsAny(message, {"parent snapshot", "content digest"}) &&
         absl::StrContains(message, "not found");
}

// A registry that answers "no" will do so again; one that does not answer may come back.
bool IsHopelessPull(const std::string& reason, absl::string_view message) {
  if (reason == "InvalidImageName" || reason == "ErrImageNeverPull") return true;
  return ContainsAny(message, {"code = NotFound", ": not found", "manifest unknown", "name unknown",
                               "pull access denied", "401 Unauthorized", "403 Forbidden",
                               "unauthorized:", "no match for platform"});
}

void ReadWait(const Json& pod, PodDiagnosis& diagnosis) {
  if (const Json& unscheduled = Condition(pod, "PodScheduled", "False"); !unscheduled.is_null()) {
    diagnosis.replica.set_message("cannot be scheduled: " + Text(unscheduled, {"message"}));
    return;
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : Field(pod, {"status", list})) {
      const Json& waiting = Field(container, {"state", "waiting"});
      const std::string& reason = Text(waiting, {"reason"});
      if (reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing") continue;
      if (IsNodesFault(Text(waiting, {"message"}))) {
        diagnosis.replica.set_state(v1::REPLICA_STATE_FAILED);
        diagnosis.replica.set_reason(v1::REASON_PREEMPTED);
        diagnosis.replica.set_message(absl::StrCat("its node ", diagnosis.replica.node(),
                                                   " cannot unpack the image (", Words(waiting),
                                                   ")"));
        return;
      }
      if (!absl::StrContains(reason, "Image")) {
        diagnosis.replica.set_message(Words(waiting));
        return;
      }
      // A pull that has failed and one that backs off are the same wait.
      const absl::string_view words = After(Text(waiting, {"message"}), "ErrImagePull: ");
      const std::string message =
          Abridge(absl::StrCat("cannot pull image ", Text(container, {"image"}), ": ", words),
                  kMaxMessageBytes);
      diagnosis.replica.set_message(message);
      if (IsHopelessPull(reason, words))
        diagnosis.hopeless = {v1::REASON_IMAGE_UNAVAILABLE, message};
      return;
    }
  }
}

// The pod has failed before its command could start.
void ReadEarlyFailure(const Json& pod, PodDiagnosis& diagnosis) {
  v1::Replica& replica = diagnosis.replica;
  replica.set_state(v1::REPLICA_STATE_FAILED);
  replica.set_message("its pod failed before the command started");
  for (const Json& container : Field(pod, {"status", "initContainerStatuses"})) {
    const Json& terminated = Field(container, {"state", "terminated"});
    if (Number(terminated, {"exitCode"}) == 0) continue;
    ReadExit(terminated, replica);
    replica.set_message(absl::StrCat("its init container ", Text(container, {"name"}),
                                     " exited with code ", replica.exit_code()));
    if (FindRemoval(pod, terminated)) {
      if (Text(terminated, {"reason"}) == "Unknown") replica.set_reason(v1::REASON_PREEMPTED);
    } else if (Text(container, {"name"}) == kWaitForMaster) {
      diagnosis.hopeless = {
          v1::REASON_REQUEUED,
          "the Master took longer to start than the training operator lets Workers wait"};
    } else if (Text(container, {"name"}) == kCodeContainer) {
      const std::string& words = Text(terminated, {"message"});
      replica.set_message(DescribeFetchFailure(words.empty() ? replica.message() : words));
      diagnosis.hopeless = {v1::REASON_CODE_UNAVAILABLE, replica.message()};
    }
    return;
  }
}

bool IsWindingDown(const Json& pod) {
  const auto has_ended = [](const Json& container) {
    return !Field(container, {"state", "terminated"}).is_null();
  };
  const Json& containers = Field(pod, {"status", "containerStatuses"});
  return Text(pod, {"status", "phase"}) == "Running" && !containers.empty() &&
         std::all_of(containers.begin(), containers.end(), has_ended);
}

}  // namespace

PodDiagnosis DiagnosePod(const Json& pod) {
  PodDiagnosis diagnosis;
  v1::Replica& replica = diagnosis.replica;
  replica.set_pod(Text(pod, {"metadata", "name"}));
  replica.set_node(Text(pod, {"spec", "nodeName"}));
  diagnosis.container = Text(pod, {"metadata", "annotations", kContainerAnnotation});
  diagnosis.scheduled = !replica.node().empty();
  diagnosis.deleting = !Field(pod, {"metadata", "deletionTimestamp"}).is_null();

  const Json& state = StateOf(pod, diagnosis.container);
  const Json& running = Field(state, {"running"});
  const Json& terminated = Field(state, {"terminated"});
  const absl::Time start = TimeAt(running.is_null() ? terminated : running, {"startedAt"});
  diagnosis.started = start != absl::InfinitePast();
  if (diagnosis.started) *replica.mutable_start_time() = ToProto(start);
  const bool pod_failed = Text(pod, {"status", "phase"}) == "Failed";
  diagnosis.ended = !terminated.is_null() || pod_failed;
  diagnosis.winding_down = IsWindingDown(pod);
  // The controller of nodes sets only the first of these, and a kubelet sets both alike.
  if (const Json& unready = Condition(pod, "Ready", "False");
      !diagnosis.ended && !unready.is_null() && !Condition(pod, "ContainersReady").is_null() &&
      Field(pod, {"spec", "readinessGates"}).empty()) {
    diagnosis.node_lost = TimeAt(unready, {"lastTransitionTime"});
  }

  if (!terminated.is_null()) {
    ReadExit(terminated, replica);
    if (LauncherShowsOom(pod, diagnosis.container, terminated)) {
      replica.set_state(v1::REPLICA_STATE_FAILED);
      replica.set_reason(v1::REASON_OOM_KILLED);
    }
    AssumePeakAtLimit(pod, diagnosis.container, replica);
  } else if (pod_failed) {
    ReadEarlyFailure(pod, diagnosis);
  } else if (diagnosis.started) {
    replica.set_state(v1::REPLICA_STATE_RUNNING);
  } else {
    replica.set_state(v1::REPLICA_STATE_WAITING);
    ReadWait(pod, diagnosis);
  }
  if (pod_failed && Text(pod, {"status", "reason"}) == "Evicted") {
    replica.set_state(v1::REPLICA_STATE_FAILED);
    replica.set_message(Words(Field(pod, {"status"})));
  }

  // Only a success from before the removal stands: any other end may be the removal's doing.
  std::optional<FoundRemoval> removal = FindRemoval(pod, terminated);
  if (removal && diagnosis.node_lost) removal->time = *diagnosis.node_lost;
  const bool succeeded = replica.state() == v1::REPLICA_STATE_SUCCEEDED && !pod_failed;
  if (removal && (!succeeded || FromProto(replica.end_time()) >= removal->time)) {
    replica.set_state(v1::REPLICA_STATE_FAILED);
    replica.set_reason(v1::REASON_PREEMPTED);
    replica.set_message(removal->message);
    diagnosis.removal = removal->kind;
    if (removal->time != absl::InfinitePast() &&
        (!replica.has_end_time() || removal->time < FromProto(replica.end_time()))) {
      *replica.mutable_end_time() = ToProto(removal->time);
    }
  }
  replica.set_message(Abridge(replica.message(), kMaxMessageBytes));
  return diagnosis;
}

void MarkStopped(v1::Replica& replica) {
  replica.set_state(v1::REPLICA_STATE_STOPPED);
  replica.clear_reason();
  replica.clear_message();
}

Obstacle DiagnoseRefusal(absl::string_view what, absl::string_view message) {
  // What comes before the marker holds a pod's name, which differs with each try.
  const absl::string_view words = After(message, " is forbidden: ");
  return {
      .message = Abridge(absl::StrCat("Kubernetes refuses ", what, ": ", words), kMaxMessageBytes),
      .hopeless =
          ContainsAny(message, {"violates PodSecurity", " is invalid: ", "must specify",
                                "no PriorityClass with name", " usage per ", " request ratio per ",
                                "denied request", "denied the request"}),
      .must_last = absl::StrContains(message, "denied the request")};
}

std::optional<Obstacle> DiagnoseEvent(const Json& event) {
  const std::string& reason = Text(event, {"reason"});
  const std::string& message = Text(event, {"message"});
  if (reason == "FailedMount" || reason == "FailedAttachVolume" ||
      reason == "FailedCreatePodSandBox") {
    return Obstacle{Abridge(Words(event), kMaxMessageBytes)};
  }
  if (absl::StrContains(message, "already exists")) return std::nullopt;
  if (reason == "JobCreationFailed") return DiagnoseRefusal("a Job", message);
  if (!absl::StartsWith(reason, "FailedCreate")) return std::nullopt;
  const bool of_service = reason == "FailedCreateService";
  Obstacle obstacle = DiagnoseRefusal(of_service ? "a Service" : "a pod", message);
  obstacle.of_service = of_service;
  return obstacle;
}

}  // namespace slipway::submitter::kubernetes

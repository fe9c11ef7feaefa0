#include "services/submitter/backends/kubernetes/diagnosis.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "services/submitter/backend/code_fetch.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backends/kubernetes/render/code.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr size_t kMaxMessageBytes = 1000;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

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
  if (const absl::Time end = EndTime(terminated); end != absl::InfinitePast()) {
    *replica.mutable_end_time() = ToProto(end);
  }
}

struct Removal {
  std::string message;
  // InfinitePast if it is not known.
  absl::Time time = absl::InfinitePast();
};

// Whether the pod has been, or is being, taken away through no fault of its own.
std::optional<Removal> FindRemoval(const Json& pod, const Json& terminated) {
  const Json& status = Field(pod, {"status"});
  if (const Json& disruption = Condition(pod, "DisruptionTarget"); !disruption.is_null()) {
    return Removal{absl::StrCat("its pod was taken away (", Words(disruption), ")"),
                   TimeAt(disruption, {"lastTransitionTime"})};
  }
  if (const absl::Time deadline = TimeAt(pod, {"metadata", "deletionTimestamp"});
      deadline != absl::InfinitePast()) {
    const auto grace = absl::Seconds(Number(pod, {"metadata", "deletionGracePeriodSeconds"}));
    return Removal{"its pod was deleted", deadline - grace};
  }
  // A kubelet that turns a pod away or evicts it gives a reason, such as OutOfcpu or Evicted.
  const bool own_fault = Text(status, {"reason"}) == "DeadlineExceeded" ||
                         ContainsAny(Text(status, {"message"}), {"exceeds the", "exceeded its"});
  if (Text(status, {"phase"}) == "Failed" && !Text(status, {"reason"}).empty() && !own_fault) {
    return Removal{absl::StrCat("its node gave it up (", Words(status), ")")};
  }
  if (Text(terminated, {"reason"}) == "ContainerStatusUnknown" && !own_fault) {
    return Removal{"its node lost the container"};
  }
  return std::nullopt;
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
    if (Text(container, {"name"}) == kCodeContainer && !FindRemoval(pod, terminated)) {
      const std::string& words = Text(terminated, {"message"});
      replica.set_message(DescribeFetchFailure(words.empty() ? replica.message() : words));
      diagnosis.hopeless = {v1::REASON_CODE_UNAVAILABLE, replica.message()};
    }
    return;
  }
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

  if (!terminated.is_null()) {
    ReadExit(terminated, replica);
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
  const std::optional<Removal> removal = FindRemoval(pod, terminated);
  const bool succeeded = replica.state() == v1::REPLICA_STATE_SUCCEEDED && !pod_failed;
  if (removal && (!succeeded || FromProto(replica.end_time()) >= removal->time)) {
    replica.set_state(v1::REPLICA_STATE_FAILED);
    replica.set_reason(v1::REASON_PREEMPTED);
    replica.set_message(removal->message);
    if (removal->time != absl::InfinitePast() &&
        (!replica.has_end_time() || removal->time < FromProto(replica.end_time()))) {
      *replica.mutable_end_time() = ToProto(removal->time);
    }
  }
  replica.set_message(Abridge(replica.message(), kMaxMessageBytes));
  return diagnosis;
}

std::optional<Obstacle> DiagnoseEvent(const Json& event) {
  const std::string& reason = Text(event, {"reason"});
  const std::string& message = Text(event, {"message"});
  if (reason == "FailedMount" || reason == "FailedAttachVolume" ||
      reason == "FailedCreatePodSandBox") {
    return Obstacle{Abridge(Words(event), kMaxMessageBytes)};
  }
  if (!absl::StartsWith(reason, "FailedCreate") || absl::StrContains(message, "already exists")) {
    return std::nullopt;
  }
  // What comes before the marker holds a pod's name, which differs with each try.
  const absl::string_view words = After(message, " is forbidden: ");
  const bool of_service = reason == "FailedCreateService";
  const char* what = of_service ? "a Service" : "a pod";
  return Obstacle{
      .message = Abridge(absl::StrCat("Kubernetes refuses ", what, ": ", words), kMaxMessageBytes),
      .hopeless = ContainsAny(message, {"violates PodSecurity", " is invalid: ", "must specify",
                                        "no PriorityClass with name", " usage per "}),
      .of_service = of_service};
}

}  // namespace slipway::submitter::kubernetes

#include "services/submitter/backends/slurm/diagnosis.h"

#include <fnmatch.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace slipway::submitter::slurm {
namespace {

enum class Outlook { kRoom, kHeldBack, kNever, kAnotherTry };

struct KnownReason {
  // A glob.
  const char* pattern;
  Outlook outlook;
  const char* words;
};

// The first that matches counts.
constexpr KnownReason kReasons[] = {
    {"Resources", Outlook::kRoom, "waits for other jobs to leave room"},
    {"Priority", Outlook::kRoom, "waits behind jobs of a higher priority"},
    {"ReqNodeNotAvail*eserved*", Outlook::kRoom, "waits for nodes that are reserved"},
    {"ReqNodeNotAvail*", Outlook::kRoom, "waits for nodes that are down, drained or reserved"},
    {"Nodes required*", Outlook::kRoom, "waits for nodes that are down, drained or reserved"},
    {"NodeDown", Outlook::kRoom, "waits for a node that is down"},
    {"Reservation", Outlook::kHeldBack, "waits for its reservation"},
    {"BeginTime", Outlook::kHeldBack, "waits for its earliest start time"},
    {"Dependency", Outlook::kHeldBack, "waits for another Slurm job"},
    {"Licenses", Outlook::kHeldBack, "waits for a license"},
    {"PartitionDown", Outlook::kHeldBack, "waits for its partition, which is down"},
    {"PartitionInactive", Outlook::kHeldBack, "waits for its partition, which is inactive"},
    {"JobHeldUser", Outlook::kHeldBack, "is held until someone runs `scontrol release`"},
    {"JobHeldAdmin", Outlook::kNever, "was held by the cluster's admin"},
    {"JobHoldMaxRequeue", Outlook::kAnotherTry, "could not be launched on its nodes"},
    {"*aunch*failed*", Outlook::kAnotherTry, "could not be launched on its nodes"},
    {"*requeued*held*", Outlook::kAnotherTry, "was requeued and held before it began"},
    {"PartitionTimeLimit", Outlook::kNever, "asks for more time than its partition allows"},
    {"PartitionNodeLimit", Outlook::kNever, "needs a number of nodes that its partition forbids"},
    {"PartitionConfig", Outlook::kNever, "asks for more than its partition has"},
    {"BadConstraints", Outlook::kNever, "asks for what no set of nodes has"},
    {"MaxMemPerLimit", Outlook::kNever, "asks for more memory than is allowed"},
    {"InvalidAccount", Outlook::kNever, "has an account that is not valid"},
    {"AccountNotAllowed", Outlook::kNever, "has an account that its partition does not allow"},
    {"InvalidQOS", Outlook::kNever, "has a QOS that is not valid"},
    {"QOSNotAllowed", Outlook::kNever, "has a QOS that its partition does not allow"},
    {"DependencyNeverSatisfied", Outlook::kNever, "depends on a Slurm job that failed"},
    {"*WallDurationPerJob*", Outlook::kNever,
     "asks for more time than its account or QOS allows, which --slurm-max-time can prevent"},
    {"*PerJob*", Outlook::kNever, "asks for more than its account or QOS allows one job"},
    {"*Max*PerNode*", Outlook::kNever, "asks for more than its account or QOS allows on a node"},
    {"QOSMin*", Outlook::kNever, "asks for less than its QOS requires"},
    {"Assoc*", Outlook::kHeldBack, "waits because its account is at a limit"},
    {"Max*PerAccount", Outlook::kHeldBack, "waits because its account is at a limit"},
    {"QOS*", Outlook::kHeldBack, "waits because a limit of its QOS is reached"},
};

}  // namespace

Wait ExplainPending(const std::string& reason) {
  if (reason == "None" || reason.empty()) return {"waits for the scheduler to look at it"};
  for (const KnownReason& known : kReasons) {
    if (fnmatch(known.pattern, reason.c_str(), 0) != 0) continue;
    Wait wait{.words = absl::StrCat(known.words, " (", reason, ")"),
              .held_back = known.outlook == Outlook::kHeldBack};
    if (known.outlook == Outlook::kNever) wait.failure = v1::REASON_REJECTED;
    if (known.outlook == Outlook::kAnotherTry) wait.failure = v1::REASON_PREEMPTED;
    return wait;
  }
  return {absl::StrCat("is pending (", reason, ")")};
}

bool LostNode(const SlurmJob* job, absl::string_view output) {
  return (job != nullptr && (job->state == "NODE_FAIL" || job->state == "BOOT_FAIL")) ||
         absl::StrContains(absl::AsciiStrToLower(output), "node failure");
}

Failure TimeLimitFailure(const std::string& job_id) {
  return {v1::REASON_TIME_LIMIT, absl::StrCat("Slurm job ", job_id, " reached its time limit")};
}

std::optional<Failure> ExplainEnd(const std::string& job_id, const SlurmJob* job,
                                  absl::string_view output) {
  const std::string state = job == nullptr ? "" : job->state;
  const std::string lower = absl::AsciiStrToLower(output);
  const auto says = [&lower](const char* words) { return absl::StrContains(lower, words); };
  const auto failure = [&job_id](v1::Reason reason, absl::string_view words) {
    return Failure{reason, absl::StrCat("Slurm job ", job_id, " ", words)};
  };
  if (LostNode(job, output)) return failure(v1::REASON_PREEMPTED, "lost a node");
  if (state == "PREEMPTED" || (job != nullptr && job->is_preempted) || says("due to preemption")) {
    return failure(v1::REASON_PREEMPTED, "was preempted");
  }
  if (state == "TIMEOUT" || says("due to time limit")) return TimeLimitFailure(job_id);
  if ((job != nullptr && job->IsPending()) || says("due to job requeue")) {
    return failure(v1::REASON_PREEMPTED, "was requeued by the cluster");
  }
  if (state == "OUT_OF_MEMORY" || says("oom-kill event") || says("oom_kill event") ||
      says("out of memory") || says("exceeded job memory limit")) {
    return failure(v1::REASON_OOM_KILLED, "ran out of memory");
  }
  if (says("pyxis: failed to import")) {
    return failure(v1::REASON_IMAGE_UNAVAILABLE, "could not pull its image: " + LastLines(output));
  }
  if (state == "DEADLINE") return failure(v1::REASON_REJECTED, "cannot meet the site's deadline");
  // srun's own killing of a step leaves the same words, but of the step alone.
  if (state == "CANCELLED" || (job == nullptr && says("*** job ") && says(" cancelled at "))) {
    return failure(v1::REASON_LOST, "was cancelled from outside Slipway");
  }
  return std::nullopt;
}

}  // namespace slipway::submitter::slurm

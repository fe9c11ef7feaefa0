#include "services/submitter/core/verdict.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"
#include "common/spec/quantity.h"

namespace slipway::submitter {
namespace {

constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

// A cluster dates the loss of a pod or node by when it noticed, and the pod's peers die before
// that.
constexpr absl::Duration kPreemptionLag = absl::Minutes(5);

absl::Time EndTime(const v1::Replica& replica) { return FromProto(replica.end_time()); }

// Among failures at one time, the lowest is the likeliest to have caused the others.
int TieRank(const v1::Replica& replica) {
  switch (replica.reason()) {
    case v1::REASON_PREEMPTED:
      return 0;
    case v1::REASON_OOM_KILLED:
      return 1;
    case v1::REASON_COMMAND_NOT_FOUND:
      return 2;
    default:
      return 3;
  }
}

std::pair<absl::Time, int> Precedence(const v1::Replica& replica) {
  const bool was_taken = replica.reason() == v1::REASON_PREEMPTED && !replica.node().empty();
  return {EndTime(replica) - (was_taken ? kPreemptionLag : absl::ZeroDuration()), TieRank(replica)};
}

std::string DescribeExit(int code) {
  const std::string exited = absl::StrCat("exited with code ", code);
  if (code == kNotFound) return exited + " (command not found)";
  if (code == kNotExecutable) return exited + " (command not executable)";
  const char* signal = code > kSignalExitBase ? sigabbrev_np(code - kSignalExitBase) : nullptr;
  return signal == nullptr ? exited : absl::StrCat(exited, " (SIG", signal, ")");
}

std::string DescribeFailure(const Role& role, const v1::Replica& replica) {
  if (replica.reason() == v1::REASON_PREEMPTED) return "was preempted";
  if (replica.reason() != v1::REASON_OOM_KILLED) {
    return replica.has_exit_code() ? DescribeExit(replica.exit_code()) : "failed";
  }
  const int64_t request = role.resources.memory_bytes();
  const int64_t peak = replica.use().peak_memory_bytes();
  return absl::StrCat("ran out of memory",
                      request == 0 ? "" : " (it requested " + FormatBytes(request) + ")",
                      peak == 0 ? "" : " after using " + FormatRoundedBytes(peak));
}

// A replica's message is a predicate where ExplainFailure wrote it, and else a backend's own words.
std::string DescribeCause(const Role& role, const v1::Replica& replica) {
  const std::string what = DescribeFailure(role, replica);
  std::string sentence = absl::StrCat(ReplicaName(replica.role(), replica.index()), " ", what);
  if (replica.message().empty() || replica.message() == what) return sentence;
  return absl::StrCat(sentence, ": ", replica.message());
}

}  // namespace

bool HasEnded(const v1::Replica& replica) {
  return replica.state() == v1::REPLICA_STATE_SUCCEEDED ||
         replica.state() == v1::REPLICA_STATE_FAILED ||
         replica.state() == v1::REPLICA_STATE_STOPPED;
}

void ExplainFailure(const Role& role, v1::Replica& replica) {
  if (replica.reason() == v1::REASON_UNSPECIFIED) {
    const bool cannot_run =
        replica.exit_code() == kNotFound || replica.exit_code() == kNotExecutable;
    replica.set_reason(cannot_run ? v1::REASON_COMMAND_NOT_FOUND : v1::REASON_EXIT_CODE);
  }
  if (replica.message().empty()) replica.set_message(DescribeFailure(role, replica));
}

const Role& RoleOf(const Group& group, const v1::Replica& replica) {
  return *std::ranges::find(group.roles, replica.role(), &Role::name);
}

absl::Time SuccessTime(const Group& group, const Replicas& replicas) {
  absl::Time last = replicas.empty() ? absl::InfiniteFuture() : absl::InfinitePast();
  for (const v1::Replica& replica : replicas) {
    if (RoleOf(group, replica).awaited != Awaited::kAlways) continue;
    if (replica.state() != v1::REPLICA_STATE_SUCCEEDED) return absl::InfiniteFuture();
    last = std::max(last, EndTime(replica));
  }
  return last;
}

std::optional<Verdict> Judge(const Group& group, const Replicas& replicas) {
  const absl::Time success_time = SuccessTime(group, replicas);
  std::optional<int> cause;
  for (int rank = 0; rank < replicas.size(); ++rank) {
    const v1::Replica& replica = replicas[rank];
    if (replica.state() != v1::REPLICA_STATE_FAILED) continue;
    // One that is not waited for often dies of the others' leaving, so a tie goes to success.
    if (RoleOf(group, replica).awaited == Awaited::kNever && EndTime(replica) >= success_time) {
      continue;
    }
    if (!cause || Precedence(replica) < Precedence(replicas[*cause])) cause = rank;
  }
  if (cause) return Blame(group, replicas, *cause, "");
  if (success_time == absl::InfiniteFuture()) return std::nullopt;
  return Verdict{internal::v1::ATTEMPT_STATE_SUCCEEDED};
}

Verdict Blame(const Group& group, const Replicas& replicas, int rank,
              const std::string& exception) {
  const v1::Replica& replica = replicas[rank];
  std::string message =
      exception.empty()
          ? DescribeCause(RoleOf(group, replica), replica)
          : absl::StrCat(ReplicaName(replica.role(), replica.index()), " raised ", exception);
  return {internal::v1::ATTEMPT_STATE_FAILED, replica.reason(), std::move(message), rank};
}

bool HasStragglers(const Group& group, const Replicas& replicas) {
  return std::ranges::any_of(replicas, [&group](const v1::Replica& replica) {
    return RoleOf(group, replica).awaited == Awaited::kForGrace && !HasEnded(replica);
  });
}

bool EndedUnaided(const v1::Replica& late, const v1::Replica& cause) {
  if (late.reason() == v1::REASON_OOM_KILLED || late.reason() == v1::REASON_PREEMPTED) {
    return Precedence(late).first <= EndTime(cause);
  }
  // The clocks of two nodes may differ, so the marks of our own signals overrule them.
  const int signal = late.exit_code() - kSignalExitBase;
  return EndTime(late) < EndTime(cause) && signal != SIGTERM && signal != SIGKILL;
}

}  // namespace slipway::submitter

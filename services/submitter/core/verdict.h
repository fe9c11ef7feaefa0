#pragma once

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "common/spec/frameworks/group.h"
#include "slipway/internal/v1/attempt.pb.h"

// How the ends of replicas decide an attempt, on every backend.
namespace slipway::submitter {

// All replicas of a group, in order of rank.
using Replicas = google::protobuf::RepeatedPtrField<v1::Replica>;

// The exit code of a process that a signal ended is this plus the signal.
inline constexpr int kSignalExitBase = 128;

struct Verdict {
  // SUCCEEDED, FAILED or STOPPED.
  internal::v1::AttemptState state = internal::v1::ATTEMPT_STATE_UNSPECIFIED;
  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::string message;
  // The rank of the replica whose failure ended the attempt.
  std::optional<int> cause;

  bool operator==(const Verdict&) const = default;
};

bool HasEnded(const v1::Replica& replica);

// Gives a failed replica the reason and the message that its backend left out.
void ExplainFailure(const Role& role, v1::Replica& replica);

// `replica` must be one of the group's.
const Role& RoleOf(const Group& group, const v1::Replica& replica);

// When the last of the replicas that the job always waits for exited 0. InfiniteFuture until then.
absl::Time SuccessTime(const Group& group, const Replicas& replicas);

// The first failure, or else success once SuccessTime has come; nothing while it is undecided.
std::optional<Verdict> Judge(const Group& group, const Replicas& replicas);

// The failure of the attempt through this replica, which has failed.
Verdict Blame(const Group& group, const Replicas& replicas, int rank, const std::string& exception);

// Whether a replica that gets a grace period after a success has not ended.
bool HasStragglers(const Group& group, const Replicas& replicas);

// Whether `late`, whose end became known only after the group was told to stop, surely ended by
// itself no later than `cause` did.
bool EndedUnaided(const v1::Replica& late, const v1::Replica& cause);

}  // namespace slipway::submitter

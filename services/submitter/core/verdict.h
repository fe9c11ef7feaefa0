#pragma once

#include <optional>
#include <string>

#include "common/frameworks/group.h"
#include "slipway/v1/attempt.pb.h"

// How the ends of replicas decide an attempt, on every backend.
namespace slipway::submitter {

// All replicas of a group, in order of rank.
using Replicas = google::protobuf::RepeatedPtrField<v1::Replica>;

struct Verdict {
  // SUCCEEDED, FAILED or STOPPED.
  v1::AttemptState state = v1::ATTEMPT_STATE_UNSPECIFIED;
  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::string message;
  // The rank of the replica whose failure ended the attempt.
  std::optional<int> cause;

  bool operator==(const Verdict&) const = default;
};

bool HasEnded(const v1::Replica& replica);

// Gives a failed replica the reason and the message that its backend left out.
void ExplainFailure(const Role& role, v1::Replica& replica);

// Success or the first failure, whichever came first; nothing while the attempt is undecided.
std::optional<Verdict> Judge(const Group& group, const Replicas& replicas);

// Whether a replica that is worth waiting for after a success has not ended.
bool HasStragglers(const Group& group, const Replicas& replicas);

// Whether `late`, whose end became known only after the group was told to stop, surely ended by
// itself no later than `cause` did.
bool EndedUnaided(const v1::Replica& late, const v1::Replica& cause);

}  // namespace slipway::submitter

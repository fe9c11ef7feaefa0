#include "services/experiment/api/log_request.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/violations.h"

namespace slipway::experiment {
namespace {

// An update may have changed the roles since an earlier attempt.
std::map<std::string, int> ReplicasByRole(const v1::Experiment& experiment,
                                          const v1::Attempt& attempt) {
  std::map<std::string, int> counts;
  for (const v1::Replica& replica : attempt.replicas()) {
    counts[replica.role()] = std::max(counts[replica.role()], replica.index() + 1);
  }
  if (!counts.empty()) return counts;
  for (const auto& [role, task] : experiment.spec().spec()) {
    if (task.replicas() > 0) counts[role] = task.replicas();
  }
  return counts;
}

}  // namespace

absl::StatusOr<v1::StreamLogsRequest> ResolveLogRequest(const Record& record,
                                                        const v1::Attempt& attempt,
                                                        v1::StreamLogsRequest request) {
  if (request.tail_lines() < 0) return BadRequest("tailLines", "is negative");
  if (request.index() < 0) return BadRequest("index", "is negative");
  request.set_attempt(attempt.number());
  if (attempt.has_end_time()) request.set_follow(false);

  const std::map<std::string, int> counts = ReplicasByRole(record.experiment(), attempt);
  int most = 0;
  for (const auto& [role, count] : counts) {
    if (request.role().empty() || absl::EqualsIgnoreCase(role, request.role())) {
      most = std::max(most, count);
    }
  }
  if (most == 0) {
    const auto key = [](std::string* out, const auto& entry) { out->append(entry.first); };
    return absl::NotFoundError(absl::StrCat("role: attempt ", request.attempt(), " has no \"",
                                            request.role(), "\"; its roles are ",
                                            absl::StrJoin(counts, ", ", key)));
  }
  if (request.index() >= most) {
    return absl::NotFoundError(
        absl::StrCat("index: there is no replica ", request.index(), "; the last is ", most - 1));
  }
  return request;
}

}  // namespace slipway::experiment

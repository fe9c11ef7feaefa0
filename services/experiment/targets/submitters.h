#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/rpc/link.h"

namespace slipway::experiment {

// The first is the default.
using TargetLinks = std::vector<std::pair<std::string, Link>>;

// `status`, but in users' words if it says that the submitter, which keeps `what`, is away.
inline absl::Status ExplainAbsence(const absl::Status& status, const std::string& target,
                                   absl::string_view what) {
  if (!absl::IsUnavailable(status)) return status;
  return absl::UnavailableError(absl::StrCat("the submitter of target \"", target, "\" keeps ",
                                             what, ", and is unreachable"));
}

// One service of the submitter of each target. Thread-safe.
template <typename Service>
class Submitters {
 public:
  explicit Submitters(const TargetLinks& targets) {
    for (const auto& [name, link] : targets) peers_.try_emplace(name, link);
  }

  absl::StatusOr<Peer<Service>*> Of(const std::string& target) {
    if (const auto found = peers_.find(target); found != peers_.end()) return &found->second;
    return absl::FailedPreconditionError(absl::StrCat("the experiment is on target \"", target,
                                                      "\", which this server no longer has"));
  }

 private:
  std::map<std::string, Peer<Service>> peers_;
};

}  // namespace slipway::experiment

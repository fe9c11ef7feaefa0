#include "services/submitter/backends/kubernetes/render/workloads.h"

#include "absl/strings/str_cat.h"

namespace slipway::submitter::kubernetes {

std::string WhySuspended(const Job& job, const Resource& kind, const std::string& name) {
  const std::string& queue = job.plan.spec().kubernetes().queue_name();
  if (queue.empty()) return absl::StrCat(kind.kind, " ", name, " is suspended");
  return absl::StrCat("waiting for Kueue to admit ", kind.kind, " ", name, " from queue ", queue);
}

}  // namespace slipway::submitter::kubernetes

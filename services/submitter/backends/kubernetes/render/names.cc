#include "services/submitter/backends/kubernetes/render/names.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace slipway::submitter::kubernetes {
std::string AttemptName(const AttemptKey& key) {
  return absl::StrCat(key.experiment_id, "-", key.attempt);
}

std::string RoleInName(absl::string_view role) { return absl::AsciiStrToLower(role); }

}  // namespace slipway::submitter::kubernetes

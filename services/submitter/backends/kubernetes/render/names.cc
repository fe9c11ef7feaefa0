#include "services/submitter/backends/kubernetes/render/names.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/spec/quantity.h"

namespace slipway::submitter::kubernetes {

std::string AttemptName(const AttemptKey& key) {
  return absl::StrCat(key.experiment_id, "-", key.attempt);
}

std::string FormatMillis(absl::string_view resource, double millis) {
  if (std::fmod(millis, 1000) != 0) return absl::StrFormat("%.0fm", millis);
  const bool is_bytes = absl::EndsWith(resource, "memory") || absl::EndsWith(resource, "storage");
  return is_bytes ? FormatBytes(std::llround(millis / 1000))
                  : absl::StrFormat("%.0f", millis / 1000);
}

std::string RoleInName(absl::string_view role) { return absl::AsciiStrToLower(role); }

}  // namespace slipway::submitter::kubernetes

#include "services/experiment/api/scoped_requests.h"

namespace slipway::experiment {

absl::StatusOr<std::string> ResolveNamespace(const Caller& caller, const std::string& given,
                                             UserRole role) {
  std::string name = given.empty() ? caller.DefaultNamespace() : given;
  if (name.empty()) name = "default";
  if (!CouldBeNamespace(name) || name.front() == '-' || name.back() == '-') {
    return BadRequest("namespace", "must be up to 63 lower-case letters, digits and inner \"-\"");
  }
  RETURN_IF_ERROR(caller.Require(role, name));
  return name;
}

}  // namespace slipway::experiment

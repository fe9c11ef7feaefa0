#include "common/auth/authenticator.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway {

absl::string_view RoleWord(UserRole role) {
  constexpr absl::string_view kWords[] = {"none", "viewer", "submitter", "admin"};
  return kWords[static_cast<int>(role)];
}

UserRole Caller::RoleIn(const std::string& name_space) const {
  const auto role_of = [this](const std::string& key) {
    const auto found = roles.find(key);
    return found == roles.end() ? UserRole::kNone : found->second;
  };
  return std::max(role_of(name_space), role_of(kEveryNamespace));
}

UserRole Caller::HighestRole() const {
  UserRole highest = UserRole::kNone;
  for (const auto& [name_space, role] : roles) highest = std::max(highest, role);
  return highest;
}

absl::Status Caller::Require(UserRole role, const std::string& name_space) const {
  if (RoleIn(name_space) >= role) return absl::OkStatus();
  const auto describe = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, RoleWord(entry.second), " in \"", entry.first, "\"");
  };
  return absl::PermissionDeniedError(absl::StrCat(
      "this needs the role ", RoleWord(role), " in namespace \"", Abridge(name_space, 80), "\"; ",
      user, roles.empty() ? " has no role" : " is ", absl::StrJoin(roles, ", ", describe)));
}

absl::StatusOr<std::vector<std::string>> Caller::Confine(const std::string& name_space) const {
  std::vector<std::string> visible;
  if (!name_space.empty()) {
    RETURN_IF_ERROR(Require(UserRole::kViewer, name_space));
    visible.push_back(name_space);
  } else if (!MaySee(kEveryNamespace)) {
    for (const auto& [name, role] : roles) {
      if (role >= UserRole::kViewer) visible.push_back(name);
    }
    if (visible.empty()) return Require(UserRole::kViewer, kEveryNamespace);
  }
  return visible;
}

std::string Caller::DefaultNamespace() const {
  std::string only;
  for (const auto& [name_space, role] : roles) {
    if (role < UserRole::kSubmitter) continue;
    if (name_space == kEveryNamespace || !only.empty()) return "";
    only = name_space;
  }
  return only;
}

absl::Status MissingToken() {
  return absl::UnauthenticatedError(
      "this call needs \"authorization: Bearer TOKEN\"; ask the server's admin for a token, or "
      "read the file \"token\" of its data directory");
}

}  // namespace slipway

#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/auth/authenticator.h"

namespace slipway {

// What the file of --tokens-file says.
struct Grants {
  // By HashToken.
  std::map<std::string, Caller> tokens;
  // For the users of an OIDC provider.
  std::map<std::string, UserRoles> users;
  std::map<std::string, UserRoles> groups;

  // In each namespace, the highest role that is bound to the user or to one of the groups.
  UserRoles RolesOf(const std::string& user, const std::vector<std::string>& member_of) const;
};

// An error names the line and the field, and never repeats what may be a token.
absl::StatusOr<Grants> ParseGrants(const std::string& yaml);

// What still holds of `good`, from the text `before`, while the file is `now` and cannot be read:
// the tokens and bindings that it names as often as it did, outside comments.
Grants SalvageGrants(Grants good, absl::string_view before, absl::string_view now);

// SHA-256, in lower-case hex. Tokens are long and random, so a fast hash is enough.
std::string HashToken(absl::string_view token);

absl::Status CheckUserName(absl::string_view name);

// Checks both words, and adds the role.
absl::Status AddRole(const std::string& name_space, absl::string_view role, UserRoles& roles);

}  // namespace slipway

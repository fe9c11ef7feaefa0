#include "common/auth/rules.h"

#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

absl::Status RequireSomewhere(UserRole role, const Caller& caller) {
  if (caller.HighestRole() >= role) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat("this call needs the role ", RoleWord(role),
                                                  ", which ", caller.user, " has in no namespace"));
}

}  // namespace

absl::Status CheckRule(const Rule& rule, const Caller& caller) {
  switch (rule.need) {
    case Need::kNothing:
    case Need::kToken:
      return absl::OkStatus();
    case Need::kViewer:
      return RequireSomewhere(UserRole::kViewer, caller);
    case Need::kSubmitter:
      return RequireSomewhere(UserRole::kSubmitter, caller);
    case Need::kAdmin:
      return RequireSomewhere(UserRole::kAdmin, caller);
    case Need::kService:
      break;
  }
  if (caller.trusted) return absl::OkStatus();
  return absl::PermissionDeniedError("only Slipway's own services may make this call");
}

}  // namespace slipway

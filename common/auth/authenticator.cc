#include "common/auth/authenticator.h"

#include <openssl/crypto.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace slipway {

absl::StatusOr<std::string> Caller::Confine(const std::string& name_space) const {
  if (name_space.empty()) return only_namespace;
  if (MaySee(name_space)) return name_space;
  return absl::PermissionDeniedError(absl::StrCat("namespace \"", name_space, "\" is closed to ",
                                                  user, ", who may use \"", only_namespace, "\""));
}

absl::StatusOr<Caller> Authenticator::Authenticate(absl::string_view authorization) const {
  constexpr absl::string_view kScheme = "Bearer ";
  if (authorization.empty() && anonymous_) return *anonymous_;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
    return absl::UnauthenticatedError(
        "this call needs \"authorization: Bearer TOKEN\"; the token is in the file \"token\" of "
        "the server's data directory");
  }
  const absl::string_view token = absl::StripAsciiWhitespace(authorization.substr(kScheme.size()));
  if (token.size() != token_.size() ||
      CRYPTO_memcmp(token.data(), token_.data(), token.size()) != 0) {
    return absl::UnauthenticatedError("the bearer token is not this server's");
  }
  return Caller{.user = "admin", .trusted = true};
}

}  // namespace slipway

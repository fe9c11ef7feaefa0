#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// JSON Web Tokens (RFC 7519). Every error is UNAUTHENTICATED, and repeats nothing of the token.
namespace slipway {

// Taken apart, but not yet to be believed.
struct Jwt {
  static absl::StatusOr<Jwt> Parse(absl::string_view token);

  std::string key_id;
  std::string algorithm;
  std::string signed_part;
  std::string signature;
  // JSON.
  std::string claims;
};

struct ClaimRules {
  std::string issuer;
  std::string audience;
  std::string user_claim = "sub";
  std::string groups_claim = "groups";
};

struct Claims {
  std::string user;
  std::vector<std::string> groups;
  absl::Time expires;
};

absl::StatusOr<Claims> CheckClaims(const std::string& json, const ClaimRules& rules,
                                   absl::Time now);

}  // namespace slipway

#include "common/auth/jwt.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/auth/grants.h"
#include "common/auth/json_text.h"

namespace slipway {
namespace {

// A provider's clock may be a little ahead, and a token is used as soon as it is issued.
constexpr absl::Duration kClockSkew = absl::Minutes(1);

absl::Status BadJwt(absl::string_view problem) {
  return absl::UnauthenticatedError(absl::StrCat("the JWT ", problem));
}

// The claim of this name, or else the one that its dots lead to. Null if there is none.
const nlohmann::json* FindClaim(const nlohmann::json& claims, const std::string& name) {
  if (const auto whole = claims.find(name); whole != claims.end()) return &*whole;
  // A name on the way may have dots of its own, as a URL does.
  for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
    const auto outer = claims.find(name.substr(0, dot));
    if (outer != claims.end()) return FindClaim(*outer, name.substr(dot + 1));
  }
  return nullptr;
}

std::string ClaimText(const nlohmann::json& claims, const std::string& name) {
  const nlohmann::json* found = FindClaim(claims, name);
  return found != nullptr && found->is_string() ? found->get<std::string>() : "";
}

// A claim that is one string, or a list of them.
std::vector<std::string> TextsOf(const nlohmann::json& claims, const std::string& name) {
  std::vector<std::string> texts;
  const nlohmann::json* found = FindClaim(claims, name);
  if (found == nullptr || found->is_object()) return texts;
  for (const nlohmann::json& value : *found) {
    if (value.is_string()) texts.push_back(value.get<std::string>());
  }
  return texts;
}

absl::Time TimeOf(const nlohmann::json& claims, const char* name, absl::Time otherwise) {
  const auto found = claims.find(name);
  if (found == claims.end() || !found->is_number()) return otherwise;
  return absl::UnixEpoch() + absl::Seconds(found->get<double>());
}

}  // namespace

absl::StatusOr<Jwt> Jwt::Parse(absl::string_view token) {
  const std::vector<absl::string_view> parts = absl::StrSplit(token, '.');
  Jwt jwt;
  std::string header_json;
  if (parts.size() != 3 || !absl::WebSafeBase64Unescape(parts[0], &header_json) ||
      !absl::WebSafeBase64Unescape(parts[1], &jwt.claims) ||
      !absl::WebSafeBase64Unescape(parts[2], &jwt.signature)) {
    return BadJwt("is not three parts in base64url");
  }
  const auto header = nlohmann::json::parse(header_json, nullptr, /*allow_exceptions=*/false);
  jwt.algorithm = TextOf(header, "alg");
  if (jwt.algorithm.empty()) return BadJwt("has no header that names an algorithm");
  if (header.contains("crit")) return BadJwt("needs an extension (crit) that is not supported");
  jwt.key_id = TextOf(header, "kid");
  jwt.signed_part = absl::StrCat(parts[0], ".", parts[1]);
  return jwt;
}

absl::StatusOr<Claims> CheckClaims(const std::string& json, const ClaimRules& rules,
                                   absl::Time now) {
  const auto claims = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (TextOf(claims, "iss") != rules.issuer) {
    return BadJwt(absl::StrCat("has an issuer (iss) other than ", rules.issuer));
  }
  if (std::ranges::count(TextsOf(claims, "aud"), rules.audience) == 0) {
    return BadJwt(absl::StrCat("is not for the audience (aud) ", rules.audience));
  }
  Claims result{.user = ClaimText(claims, rules.user_claim),
                .groups = TextsOf(claims, rules.groups_claim),
                .expires = TimeOf(claims, "exp", absl::InfiniteFuture())};
  if (result.expires == absl::InfiniteFuture()) return BadJwt("has no expiry (exp)");
  if (result.expires <= now) return BadJwt("has expired; get a new one");
  if (claims.contains("nbf") && TimeOf(claims, "nbf", absl::InfiniteFuture()) > now + kClockSkew) {
    return BadJwt("is not valid yet (nbf)");
  }
  if (const absl::Status fit = CheckUserName(result.user); !fit.ok()) {
    return BadJwt(absl::StrCat("claim \"", rules.user_claim, "\" ", fit.message()));
  }
  if (rules.user_claim == "email" && claims.contains("email_verified") &&
      claims["email_verified"] != true && claims["email_verified"] != "true") {
    return BadJwt("has an email that is not verified");
  }
  return result;
}

}  // namespace slipway

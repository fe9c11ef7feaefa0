#include "common/auth/identities.h"

#include <openssl/crypto.h>

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

constexpr absl::Duration kEditorsMoment = absl::Milliseconds(100);

absl::Status AboutFlag(absl::string_view flag, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(flag, ": ", status.message())};
}

absl::Status CheckOidcFlags(const Identities::Options& options) {
  if (options.claims.issuer.empty()) {
    if (options.jwks.empty() && options.claims.audience.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "--oidc-audience, --oidc-client-id and --oidc-jwks need --oidc-issuer");
  }
  if (!options.tokens_file.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "--oidc-issuer needs --tokens-file, whose bindings give its users their roles");
}

}  // namespace

Identities::Identities(Options options)
    : options_(std::move(options)),
      grants_(
          [this]() -> absl::StatusOr<std::vector<std::string>> {
            // An editor may leave the file empty, or away, for a moment.
            if (ReadFile(options_.tokens_file).value_or("").empty()) absl::SleepFor(kEditorsMoment);
            ASSIGN_OR_RETURN(std::string text, ReadFile(options_.tokens_file));
            return std::vector{std::move(text)};
          },
          [](const std::vector<std::string>& texts) { return ParseGrants(texts.front()); },
          Counting(options_.on_tokens),
          [](const Grants& good, const auto& before, const auto& now) {
            return SalvageGrants(good, before.front(), now.empty() ? "" : now.front());
          }) {}

absl::StatusOr<std::unique_ptr<Identities>> Identities::Create(Options options) {
  RETURN_IF_ERROR(CheckOidcFlags(options));
  std::unique_ptr<Identities> self(new Identities(std::move(options)));
  const Options& given = self->options_;
  if (!given.tokens_file.empty()) RETURN_IF_ERROR(AboutFlag("--tokens-file", self->grants_.Load()));
  if (!given.claims.issuer.empty()) {
    auto keys = ProviderKeys::Create({given.jwks, given.claims.issuer, given.jwks_ca_file},
                                     self->Counting(given.on_jwks));
    RETURN_IF_ERROR(AboutFlag(given.jwks.empty() ? "--oidc-issuer" : "--oidc-jwks", keys.status()));
    self->keys_ = *std::move(keys);
  }
  return self;
}

absl::StatusOr<Caller> Identities::Authenticate(absl::string_view authorization, absl::Time now) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (authorization.empty() && options_.anonymous) return *options_.anonymous;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return MissingToken();
  const absl::string_view token = absl::StripAsciiWhitespace(authorization.substr(kScheme.size()));
  if (token.size() == options_.root_token.size() &&
      CRYPTO_memcmp(token.data(), options_.root_token.data(), token.size()) == 0) {
    return Caller{kRootUser, {{kEveryNamespace, UserRole::kAdmin}}, /*trusted=*/true};
  }
  if (const std::shared_ptr<const Grants> grants = grants_.get()) {
    if (const auto found = grants->tokens.find(HashToken(token)); found != grants->tokens.end()) {
      if (now < found->second.expires) return found->second;
      return absl::UnauthenticatedError(absl::StrCat(
          "the bearer token expired at ",
          absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", found->second.expires, absl::UTCTimeZone())));
    }
    if (keys_ != nullptr && absl::StrContains(token, '.')) return FromJwt(token, *grants, now);
  }
  return absl::UnauthenticatedError("the bearer token is not this server's");
}

absl::StatusOr<Caller> Identities::FromJwt(absl::string_view token, const Grants& grants,
                                           absl::Time now) {
  ASSIGN_OR_RETURN(const Jwt jwt, Jwt::Parse(token));
  // First, so that a token that is stale or meant for another server causes no fetch.
  ASSIGN_OR_RETURN(const Claims claims, CheckClaims(jwt.claims, options_.claims, now));
  RETURN_IF_ERROR(keys_->Verify(jwt, now));
  // A name is what makes an owner, and some providers let users choose theirs.
  if (options_.anonymous && claims.user == options_.anonymous->user) {
    return absl::UnauthenticatedError(
        absl::StrCat("the JWT's user \"", claims.user, "\" is a name that the server reserves"));
  }
  return Caller{.user = claims.user,
                .roles = grants.RolesOf(claims.user, claims.groups),
                .expires = claims.expires};
}

void Identities::Reload(absl::Time now) {
  if (!options_.tokens_file.empty()) grants_.Reload();
  if (keys_ != nullptr) keys_->Refresh(now);
}

ReloadListener Identities::Counting(const ReloadListener& listener) {
  return [this, listener](const absl::Status& outcome) {
    ++generation_;
    listener(outcome);
  };
}

}  // namespace slipway

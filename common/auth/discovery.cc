#include "common/auth/discovery.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/auth/json_text.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/http/client.h"
#include "common/http/origin.h"

namespace slipway {

absl::Status CheckProviderUrl(const std::string& url) {
  const std::optional<http::Origin> origin = http::Origin::Of(url);
  if (origin && origin->IsSecure()) return absl::OkStatus();
  return absl::InvalidArgumentError("a URL must begin with https://, unless it is on loopback");
}

absl::StatusOr<std::string> FetchFromProvider(const std::string& url, const std::string& ca_file) {
  constexpr absl::Duration kTimeout = absl::Seconds(5);
  constexpr size_t kMaxBytes = 1 << 20;
  const http::ConnectionSettings connection{
      .authority_file = ca_file,
      .bypass_proxy = http::Origin::Of(url).value_or(http::Origin()).IsLoopback()};
  http::ClientResponse response =
      http::Fetch({.url = url,
                   .connection = std::make_shared<const http::ConnectionSettings>(connection),
                   .timeout = kTimeout,
                   .max_body_bytes = kMaxBytes});
  if (response.code == http::kOk) return std::move(response.body);
  if (response.code == 0) return absl::UnavailableError(response.body);
  return absl::UnavailableError(
      absl::StrCat("the provider answered with HTTP status ", response.code, " for ", url));
}

absl::StatusOr<ProviderMetadata> Discover(const std::string& issuer, const std::string& ca_file) {
  const std::string url =
      absl::StrCat(absl::StripSuffix(issuer, "/"), "/.well-known/openid-configuration");
  ASSIGN_OR_RETURN(const std::string text, FetchFromProvider(url, ca_file));
  const auto document = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (const std::string named = TextOf(document, "issuer"); named != issuer) {
    return absl::FailedPreconditionError(absl::StrCat(url, " names the issuer ", Quote(named),
                                                      "; --oidc-issuer must be exactly that"));
  }
  ProviderMetadata metadata;
  for (const auto& [name, endpoint] :
       {std::pair("jwks_uri", &metadata.jwks_uri),
        std::pair("authorization_endpoint", &metadata.authorization_endpoint),
        std::pair("device_authorization_endpoint", &metadata.device_authorization_endpoint),
        std::pair("token_endpoint", &metadata.token_endpoint)}) {
    *endpoint = TextOf(document, name);
    if (endpoint->empty() && endpoint != &metadata.jwks_uri) continue;
    if (const absl::Status fit = CheckProviderUrl(*endpoint); !fit.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(url, ": ", name, ": ", fit.message()));
    }
  }
  for (const nlohmann::json& scope : document.value("scopes_supported", nlohmann::json())) {
    if (scope.is_string()) metadata.scopes_supported.push_back(scope.get<std::string>());
  }
  return metadata;
}

}  // namespace slipway

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

// What an OIDC provider publishes. With an empty `ca_file`, the system's authorities vouch for it.
namespace slipway {

// Of OpenID Connect Discovery. An endpoint that the provider lacks is empty.
struct ProviderMetadata {
  std::string jwks_uri;
  std::string authorization_endpoint;
  std::string device_authorization_endpoint;
  std::string token_endpoint;
  std::vector<std::string> scopes_supported;
};

absl::Status CheckProviderUrl(const std::string& url);

absl::StatusOr<std::string> FetchFromProvider(const std::string& url, const std::string& ca_file);

absl::StatusOr<ProviderMetadata> Discover(const std::string& issuer, const std::string& ca_file);

}  // namespace slipway

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/auth/authenticator.h"
#include "common/auth/grants.h"
#include "common/auth/jwt.h"
#include "common/auth/provider_keys.h"
#include "common/base/reloadable.h"

namespace slipway {

// Turns credentials into a Caller. Thread-safe.
class Identities {
 public:
  struct Options {
    std::string root_token;
    // Who a call with no credentials acts as.
    std::optional<Caller> anonymous;
    // Empty for no users.
    std::string tokens_file;
    // Empty for the keys that discovery at the issuer finds, if there is an issuer.
    std::string jwks;
    std::string jwks_ca_file;
    ClaimRules claims;
    ReloadListener on_tokens = [](const absl::Status&) {};
    ReloadListener on_jwks = [](const absl::Status&) {};
  };

  static absl::StatusOr<std::unique_ptr<Identities>> Create(Options options);

  // `authorization` is the value of that header, or empty.
  absl::StatusOr<Caller> Authenticate(absl::string_view authorization, absl::Time now);

  // As ProviderKeys::metadata. It is empty if there is no provider.
  absl::StatusOr<ProviderMetadata> provider() const {
    return keys_ == nullptr ? ProviderMetadata() : keys_->metadata();
  }

  // Takes up changes of the tokens and keys. For one thread at a time.
  void Reload(absl::Time now);

  // Until this changes, or a caller expires, Authenticate gives the same caller again.
  uint64_t generation() const { return generation_; }

 private:
  explicit Identities(Options options);

  ReloadListener Counting(const ReloadListener& listener);
  absl::StatusOr<Caller> FromJwt(absl::string_view token, const Grants& grants, absl::Time now);

  const Options options_;
  std::atomic<uint64_t> generation_ = 0;
  Reloadable<Grants> grants_;
  std::unique_ptr<ProviderKeys> keys_;
};

}  // namespace slipway

#pragma once

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "slipway/v1/identity_service.pb.h"

namespace slipway::cli {

// The user's tokens from one server's OIDC provider, in a file of their data directory that any
// number of commands share. Thread-safe.
class Login {
 public:
  using Prompt = std::function<void(const std::string& url, const std::string& code)>;

  Login(const std::string& data_dir, const std::string& address);

  bool Exists() const;

  // Runs the device flow of RFC 8628, and keeps its tokens.
  absl::Status SignIn(const v1::SignIn& provider, const Prompt& prompt) const;

  // The bearer token, refreshed if it is about to expire. UNAUTHENTICATED if the user must sign in
  // again, and UNAVAILABLE if it has expired while the provider is away.
  absl::StatusOr<std::string> Token() const;

  // Says whether there was one.
  absl::StatusOr<bool> Forget() const;

 private:
  std::string directory_;
  std::string path_;
};

}  // namespace slipway::cli

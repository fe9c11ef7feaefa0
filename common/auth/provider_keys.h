#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/auth/jwt.h"
#include "common/auth/key_set.h"
#include "common/base/mutex.h"
#include "common/base/reloadable.h"

namespace slipway {

// An OIDC provider's keys, kept up to date from a URL or a file. Thread-safe.
class ProviderKeys {
 public:
  // A bad file is an error. A provider that is away is not: it is tried again. With an empty
  // `ca_file`, the system's authorities vouch for it.
  static absl::StatusOr<std::unique_ptr<ProviderKeys>> Create(const std::string& location,
                                                              const std::string& ca_file,
                                                              const ReloadListener& listener);

  // An unknown key may cause a fetch, which it waits for. UNAVAILABLE if the keys are not at hand.
  absl::Status Verify(const Jwt& jwt, absl::Time now);

  // Reads the keys again, if that is due.
  void Refresh(absl::Time now);

 private:
  ProviderKeys(const std::string& location, const std::string& ca_file, ReloadListener listener);

  absl::Status VerifyWithPresent(const Jwt& jwt) const;

  const bool is_url_;
  // Held for a whole fetch.
  Mutex fetching_;
  absl::Time next_refresh_ ABSL_GUARDED_BY(fetching_) = absl::InfinitePast();
  absl::Time next_on_demand_ ABSL_GUARDED_BY(fetching_) = absl::InfinitePast();
  Reloadable<KeySet> keys_;
};

}  // namespace slipway

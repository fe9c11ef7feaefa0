#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/auth/discovery.h"
#include "common/auth/jwt.h"
#include "common/auth/key_set.h"
#include "common/base/mutex.h"
#include "common/base/reloadable.h"

namespace slipway {

// An OIDC provider's keys, kept up to date from a URL or a file. Thread-safe.
class ProviderKeys {
 public:
  struct Source {
    // A URL or a file. Empty for the URL that discovery at `issuer` gives.
    std::string location;
    std::string issuer;
    std::string ca_file;
  };

  // A bad file is an error. A provider that is away is not: it is tried again.
  static absl::StatusOr<std::unique_ptr<ProviderKeys>> Create(const Source& source,
                                                              const ReloadListener& listener);

  // As last discovered, or why it never was. It is empty if the source has a location.
  absl::StatusOr<ProviderMetadata> metadata() const;

  // An unknown key may cause a fetch, which it waits for. UNAVAILABLE if the keys are not at hand.
  absl::Status Verify(const Jwt& jwt, absl::Time now);

  // Reads the keys again, if that is due.
  void Refresh(absl::Time now);

 private:
  ProviderKeys(const Source& source, ReloadListener listener);

  absl::StatusOr<std::string> Read();
  absl::Status VerifyWithPresent(const Jwt& jwt) const;

  const Source source_;
  const bool is_url_;
  mutable Mutex metadata_mutex_;
  absl::StatusOr<ProviderMetadata> metadata_ ABSL_GUARDED_BY(metadata_mutex_);
  // Held for a whole fetch.
  Mutex fetching_;
  absl::Time next_refresh_ ABSL_GUARDED_BY(fetching_) = absl::InfinitePast();
  absl::Time next_on_demand_ ABSL_GUARDED_BY(fetching_) = absl::InfinitePast();
  Reloadable<KeySet> keys_;
};

}  // namespace slipway

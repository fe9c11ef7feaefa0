#include "common/auth/provider_keys.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

constexpr absl::Duration kRefreshInterval = absl::Minutes(5);
// Anybody can send a token that names an unknown key.
constexpr absl::Duration kMinFetchInterval = absl::Seconds(10);

}  // namespace

ProviderKeys::ProviderKeys(const Source& source, ReloadListener listener)
    : source_(source),
      is_url_(source.location.empty() || absl::StrContains(source.location, "://")),
      keys_(
          [this]() -> absl::StatusOr<std::vector<std::string>> {
            ASSIGN_OR_RETURN(std::string text, Read());
            return std::vector{std::move(text)};
          },
          [](const std::vector<std::string>& texts) { return KeySet::Parse(texts.front()); },
          std::move(listener)) {}

absl::StatusOr<std::unique_ptr<ProviderKeys>> ProviderKeys::Create(const Source& source,
                                                                   const ReloadListener& listener) {
  std::unique_ptr<ProviderKeys> keys(new ProviderKeys(source, listener));
  if (!keys->is_url_) {
    RETURN_IF_ERROR(keys->keys_.Load());
    return keys;
  }
  RETURN_IF_ERROR(CheckProviderUrl(source.location.empty() ? source.issuer : source.location));
  keys->Refresh(absl::Now());
  return keys;
}

absl::StatusOr<std::string> ProviderKeys::Read() {
  if (!is_url_) return ReadFile(source_.location);
  if (!source_.location.empty()) return FetchFromProvider(source_.location, source_.ca_file);
  const absl::StatusOr<ProviderMetadata> found = Discover(source_.issuer, source_.ca_file);
  {
    const MutexLock lock(metadata_mutex_);
    if (found.ok() || !metadata_.ok()) metadata_ = found;
  }
  RETURN_IF_ERROR(found.status());
  return FetchFromProvider(found->jwks_uri, source_.ca_file);
}

absl::StatusOr<ProviderMetadata> ProviderKeys::metadata() const {
  if (!source_.location.empty()) return ProviderMetadata();
  const MutexLock lock(metadata_mutex_);
  return metadata_;
}

absl::Status ProviderKeys::Verify(const Jwt& jwt, absl::Time now) {
  absl::Status status = VerifyWithPresent(jwt);
  if (status.ok() || absl::IsUnauthenticated(status)) return status;
  // Only one call waits for the provider, so that a slow one cannot hold every thread.
  if (!fetching_.try_lock())
    return absl::UnavailableError("the provider's keys are being fetched; call again");
  const MutexLock lock(fetching_, std::adopt_lock);
  if (now >= next_on_demand_) {
    keys_.Reload();
    next_on_demand_ = now + kMinFetchInterval;
  }
  status = VerifyWithPresent(jwt);
  return absl::IsNotFound(status) ? absl::UnauthenticatedError(status.message()) : status;
}

void ProviderKeys::Refresh(absl::Time now) {
  if (!fetching_.try_lock()) return;
  const MutexLock lock(fetching_, std::adopt_lock);
  if (is_url_ && now < next_refresh_) return;
  keys_.Reload();
  next_refresh_ = now + (keys_.get() == nullptr ? kMinFetchInterval : kRefreshInterval);
}

absl::Status ProviderKeys::VerifyWithPresent(const Jwt& jwt) const {
  const std::shared_ptr<const KeySet> keys = keys_.get();
  if (keys == nullptr) {
    return absl::UnavailableError("the server has not been able to fetch the provider's keys");
  }
  return keys->Verify(jwt.key_id, jwt.algorithm, jwt.signed_part, jwt.signature);
}

}  // namespace slipway

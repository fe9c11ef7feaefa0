#include "common/auth/provider_keys.h"

#include <curl/curl.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/owned.h"
#include "common/base/status_macros.h"
#include "common/http/client.h"
#include "common/net/listen_address.h"

namespace slipway {
namespace {

constexpr absl::Duration kRefreshInterval = absl::Minutes(5);
// Anybody can send a token that names an unknown key.
constexpr absl::Duration kMinFetchInterval = absl::Seconds(10);
constexpr absl::Duration kFetchTimeout = absl::Seconds(5);
constexpr size_t kMaxJwksBytes = 1 << 20;

bool IsOnLoopback(const std::string& url) {
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  char* host = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    return false;
  }
  const Owned<char, curl_free> owned_host(host);
  const absl::StatusOr<ListenAddress> address = ListenAddress::Parse(absl::StrCat(host, ":0"));
  return address.ok() && address->IsLoopback();
}

absl::StatusOr<std::string> Download(const std::string& url, const std::string& ca_file) {
  const http::ConnectionSettings connection{.authority_file = ca_file,
                                            .bypass_proxy = IsOnLoopback(url)};
  http::ClientResponse response =
      http::Fetch({.url = url,
                   .connection = std::make_shared<const http::ConnectionSettings>(connection),
                   .timeout = kFetchTimeout,
                   .max_body_bytes = kMaxJwksBytes});
  if (response.code == http::kOk) return std::move(response.body);
  if (response.code == 0) return absl::UnavailableError(response.body);
  return absl::UnavailableError(
      absl::StrCat("the provider answered with HTTP status ", response.code));
}

}  // namespace

ProviderKeys::ProviderKeys(const std::string& location, const std::string& ca_file,
                           ReloadListener listener)
    : is_url_(absl::StrContains(location, "://")),
      keys_(
          [this, location, ca_file]() -> absl::StatusOr<std::vector<std::string>> {
            ASSIGN_OR_RETURN(std::string text,
                             is_url_ ? Download(location, ca_file) : ReadFile(location));
            return std::vector{std::move(text)};
          },
          [](const std::vector<std::string>& texts) { return KeySet::Parse(texts.front()); },
          std::move(listener)) {}

absl::StatusOr<std::unique_ptr<ProviderKeys>> ProviderKeys::Create(const std::string& location,
                                                                   const std::string& ca_file,
                                                                   const ReloadListener& listener) {
  std::unique_ptr<ProviderKeys> keys(new ProviderKeys(location, ca_file, listener));
  if (!keys->is_url_) {
    RETURN_IF_ERROR(keys->keys_.Load());
    return keys;
  }
  if (!absl::StartsWith(location, "https://") &&
      !(absl::StartsWith(location, "http://") && IsOnLoopback(location))) {
    return absl::InvalidArgumentError("a URL must begin with https://, unless it is on loopback");
  }
  keys->Refresh(absl::Now());
  return keys;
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

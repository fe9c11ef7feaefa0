#include "services/experiment/webhooks/registry.h"

#include "common/base/text.h"
#include "common/spec/violations.h"
#include "services/experiment/webhooks/message.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMaxWebhookUrlBytes = 2048;

// These three are stored formats.
Catalog::Key VersionKey() { return {"version", "webhook"}; }

std::string PurposeOfUrl(const StoredWebhook& webhook) {
  return "the URL of webhook " + webhook.uid();
}

std::string PurposeOfSigningKey(const StoredWebhook& webhook) {
  return "the signing secret of webhook " + webhook.uid();
}

}  // namespace

absl::StatusOr<http::Origin> WebhookRegistry::AllowedOrigin(const std::string& url) const {
  if (url.size() > kMaxWebhookUrlBytes) {
    return BadRequest("url", OverLimit(url.size(), "bytes", kMaxWebhookUrlBytes));
  }
  const std::optional<http::Origin> origin = http::Origin::Of(url);
  if (!origin) return BadRequest("url", "must be an https:// or http:// URL, with no spaces");
  RETURN_IF_ERROR(hosts_.Check(*origin));
  return *origin;
}

absl::Status WebhookRegistry::SetUrl(const std::string& url, StoredWebhook& webhook) const {
  ASSIGN_OR_RETURN(const http::Origin origin, AllowedOrigin(url));
  webhook.mutable_shown()->set_origin(origin.ToString());
  webhook.set_sealed_url(keyring_.Seal(PurposeOfUrl(webhook), url));
  return absl::OkStatus();
}

absl::Status WebhookRegistry::SetSigningSecret(const std::string& secret,
                                               StoredWebhook& webhook) const {
  const std::optional<std::string> key = SigningKeyOf(secret);
  if (!key) return BadRequest("signingSecret", "must be \"whsec_\" and 24 to 64 bytes in base64");
  webhook.set_sealed_signing_secret(keyring_.Seal(PurposeOfSigningKey(webhook), *key));
  return absl::OkStatus();
}

absl::StatusOr<WebhookRegistry::Receiver> WebhookRegistry::ReceiverOf(
    const StoredWebhook& webhook) const {
  Receiver receiver;
  ASSIGN_OR_RETURN(receiver.url, keyring_.Open(PurposeOfUrl(webhook), webhook.sealed_url()));
  ASSIGN_OR_RETURN(receiver.signing_key,
                   keyring_.Open(PurposeOfSigningKey(webhook), webhook.sealed_signing_secret()));
  ASSIGN_OR_RETURN(receiver.origin, AllowedOrigin(receiver.url));
  return receiver;
}

absl::StatusOr<std::string> WebhookRegistry::Version() const {
  ASSIGN_OR_RETURN(const std::optional<std::string> version, catalog_.Get(VersionKey()));
  return version.value_or("");
}

// A writer that comes between has changed it just as well. After an error, the leader finds the
// change at its next full reading.
void WebhookRegistry::NoteChange() const {
  if (const auto before = catalog_.Get(VersionKey()); before.ok()) {
    catalog_.Replace(VersionKey(), *before, RandomName(12)).IgnoreError();
  }
}

}  // namespace slipway::experiment

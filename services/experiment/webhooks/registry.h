#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "services/experiment/model/catalog_entries.pb.h"
#include "services/experiment/store/catalog_table.h"
#include "services/experiment/store/keyring.h"
#include "services/experiment/webhooks/allowed_hosts.h"

namespace slipway::experiment {

// The stored webhooks, as the API and the dispatcher share them. Thread-safe.
class WebhookRegistry {
 public:
  struct Receiver {
    std::string url;
    http::Origin origin;
    std::string signing_key;
  };

  WebhookRegistry(Catalog& catalog, const Keyring& keyring, AllowedHosts hosts)
      : catalog_(catalog),
        table_(catalog, "webhook"),
        keyring_(keyring),
        hosts_(std::move(hosts)) {}

  const CatalogTable<StoredWebhook>& table() const { return table_; }

  // These two check their value, and seal it. `webhook` has its uid.
  absl::Status SetUrl(const std::string& url, StoredWebhook& webhook) const;
  absl::Status SetSigningSecret(const std::string& secret, StoredWebhook& webhook) const;

  // An error if the key is lost, or the host is no longer allowed.
  absl::StatusOr<Receiver> ReceiverOf(const StoredWebhook& webhook) const;

  // The version changes after each change by a caller, so that the leader need not read them all.
  absl::StatusOr<std::string> Version() const;
  void NoteChange() const;

 private:
  absl::StatusOr<http::Origin> AllowedOrigin(const std::string& url) const;

  Catalog& catalog_;
  const CatalogTable<StoredWebhook> table_;
  const Keyring& keyring_;
  const AllowedHosts hosts_;
};

}  // namespace slipway::experiment

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/client/client.h"
#include "tools/cli/command.h"

namespace slipway::cli {

// "json" or "slack". Empty leaves it to the server.
absl::StatusOr<v1::WebhookFormat> ParseWebhookFormat(const std::string& word);

// That of SLIPWAY_WEBHOOK_SECRET, or empty.
std::string ChosenSigningSecret();

// --notify: a webhook for each experiment that a command makes.
class NotifyOption {
 public:
  void AddTo(Arguments& arguments);

  bool given() const { return !url_.empty(); }

  // Has the server check the URL, before anything is submitted.
  absl::Status Check(client::Client& client) const;
  // Does nothing for the result of a dry run.
  absl::Status Attach(client::Client& client, const v1::Experiment& experiment) const;

 private:
  absl::StatusOr<v1::CreateWebhookRequest> ToRequest() const;

  std::string url_;
  std::string format_;
};

}  // namespace slipway::cli

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "slipway/v1/event.pb.h"
#include "slipway/v1/webhook_service.pb.h"

// What a receiver is sent, as the Standard Webhooks specification has it.
namespace slipway::experiment {

std::string NewSigningSecret();
// The key in "whsec_...". Nothing if the secret is malformed.
std::optional<std::string> SigningKeyOf(absl::string_view secret);

std::string WebhookBody(const v1::Event& event, v1::WebhookFormat format);

// `id` is the same whenever one event is sent to one webhook.
std::vector<std::string> WebhookHeaders(const std::string& id, absl::Time now,
                                        const std::string& body, const std::string& key);

}  // namespace slipway::experiment

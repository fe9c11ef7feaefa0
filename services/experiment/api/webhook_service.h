#pragma once

#include <memory>

#include "common/auth/authenticator.h"
#include "services/experiment/store/store.h"
#include "services/experiment/webhooks/dispatcher.h"

namespace grpc {
class Service;
}

namespace slipway::experiment {

// slipway.v1.WebhookService.
std::shared_ptr<grpc::Service> MakeWebhookService(const Authenticator& authenticator, Store& store,
                                                  const WebhookRegistry& registry,
                                                  WebhookDispatcher& dispatcher);

}  // namespace slipway::experiment

#include "services/experiment/api/webhook_service.h"

#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/scoped_requests.h"
#include "services/experiment/api/serve.h"
#include "services/experiment/webhooks/message.h"
#include "slipway/v1/webhook_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

absl::Status SetWebhookFilter(const std::string& filter, v1::Webhook& webhook) {
  webhook.set_filter(filter);
  return ParseFilter(filter, FilterOver::kEvents).status();
}

// `webhook` has its origin.
absl::Status SetWebhookFormat(v1::WebhookFormat format, v1::Webhook& webhook) {
  if (!v1::WebhookFormat_IsValid(format)) {
    return BadRequest("format", absl::StrCat(format, " is not a format"));
  }
  const bool is_slack = webhook.origin() == "https://hooks.slack.com";
  const v1::WebhookFormat usual = is_slack ? v1::WEBHOOK_FORMAT_SLACK : v1::WEBHOOK_FORMAT_JSON;
  webhook.set_format(format == v1::WEBHOOK_FORMAT_UNSPECIFIED ? usual : format);
  return absl::OkStatus();
}

void MoveCursor(uint64_t sequence, StoredWebhook& webhook) {
  webhook.mutable_cursor()->clear_owed();
  webhook.mutable_cursor()->set_read(sequence);
  webhook.mutable_shown()->mutable_status()->set_sequence(sequence);
}

absl::Status RequireMayChangeWebhook(const Caller& caller, const v1::Webhook& webhook) {
  return webhook.experiment_id().empty() ? caller.Require(UserRole::kAdmin, webhook.namespace_())
                                         : RequireOwnerOrAdmin(caller, webhook);
}

class WebhookService : public v1::WebhookService::Service {
 public:
  WebhookService(const Authenticator& authenticator, Store& store, const WebhookRegistry& registry,
                 WebhookDispatcher& dispatcher)
      : authenticator_(authenticator),
        store_(store),
        registry_(registry),
        dispatcher_(dispatcher) {}

  grpc::Status CreateWebhook(grpc::ServerContext* context, const v1::CreateWebhookRequest* request,
                             v1::Webhook* response) override {
    return Serve(authenticator_, *this, &WebhookService::Create, *context, *request, *response);
  }

  grpc::Status GetWebhook(grpc::ServerContext* context, const v1::GetWebhookRequest* request,
                          v1::Webhook* response) override {
    return Serve(authenticator_, *this, &WebhookService::Get, *context, *request, *response);
  }

  grpc::Status ListWebhooks(grpc::ServerContext* context, const v1::ListWebhooksRequest* request,
                            v1::ListWebhooksResponse* response) override {
    return Serve(authenticator_, *this, &WebhookService::List, *context, *request, *response);
  }

  grpc::Status UpdateWebhook(grpc::ServerContext* context, const v1::UpdateWebhookRequest* request,
                             v1::Webhook* response) override {
    return Serve(authenticator_, *this, &WebhookService::Update, *context, *request, *response);
  }

  grpc::Status DeleteWebhook(grpc::ServerContext* context, const v1::DeleteWebhookRequest* request,
                             v1::Webhook* response) override {
    return Serve(authenticator_, *this, &WebhookService::Delete, *context, *request, *response);
  }

 private:
  absl::StatusOr<v1::Webhook> Create(const Caller& caller,
                                     const v1::CreateWebhookRequest& request) {
    StoredWebhook webhook;
    webhook.set_uid(RandomName(12));
    v1::Webhook& shown = *webhook.mutable_shown();
    RETURN_IF_ERROR(Place(caller, request, shown));
    shown.set_owner(caller.user);
    *shown.mutable_create_time() = ToProto(absl::Now());
    const bool makes_secret = request.signing_secret().empty();
    const std::string secret = makes_secret ? NewSigningSecret() : request.signing_secret();
    RETURN_IF_ERROR(registry_.SetUrl(request.url(), webhook));
    RETURN_IF_ERROR(registry_.SetSigningSecret(secret, webhook));
    RETURN_IF_ERROR(SetWebhookFilter(request.filter(), shown));
    RETURN_IF_ERROR(SetWebhookFormat(request.format(), shown));
    if (request.validate_only()) return shown;

    RETURN_IF_ERROR(RequireMayChangeWebhook(caller, shown));
    ASSIGN_OR_RETURN(const internal::v1::ListEventsResponse log, store_.ListEvents({}));
    MoveCursor(shown.experiment_id().empty() ? log.head() : 0, webhook);
    RETURN_IF_ERROR(registry_.table().Insert(webhook));
    TellDispatcher();
    if (makes_secret) shown.set_signing_secret(secret);
    return shown;
  }

  // Gives a new webhook its namespace, its name and its experiment.
  absl::Status Place(const Caller& caller, v1::CreateWebhookRequest request, v1::Webhook& webhook) {
    if (!request.experiment_id().empty()) {
      ASSIGN_OR_RETURN(const Record record, store_.Get(request.experiment_id()));
      RETURN_IF_ERROR(RequireChangeable(caller, record));
      const std::string& own = record.experiment().spec().meta().namespace_();
      if (!request.namespace_().empty() && request.namespace_() != own) {
        return BadRequest("namespace", absl::StrCat("is not the experiment's, which is ", own));
      }
      request.set_namespace_(own);
      webhook.set_experiment_id(request.experiment_id());
    }
    // A dry run may be of the rest alone.
    if (request.validate_only() && request.name().empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kSubmitter));
    webhook.set_namespace_(name.name_space);
    webhook.set_name(name.name);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Webhook> Get(const Caller& caller, const v1::GetWebhookRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kViewer));
    ASSIGN_OR_RETURN(const StoredWebhook webhook, registry_.table().Get(name));
    return webhook.shown();
  }

  absl::StatusOr<v1::ListWebhooksResponse> List(const Caller& caller,
                                                const v1::ListWebhooksRequest& request) {
    v1::ListWebhooksResponse response;
    ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                     ListVisible(registry_.table(), caller, request, *response.mutable_webhooks()));
    return response;
  }

  absl::StatusOr<v1::Webhook> Update(const Caller& caller,
                                     const v1::UpdateWebhookRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kSubmitter));
    ASSIGN_OR_RETURN(const internal::v1::ListEventsResponse log, store_.ListEvents({}));
    if (request.after_sequence() > log.head()) {
      return BadRequest("afterSequence", absl::StrCat("is past the last event, ", log.head()));
    }
    const auto change = [&](StoredWebhook& webhook) {
      RETURN_IF_ERROR(RequireMayChangeWebhook(caller, webhook.shown()));
      return ApplyUpdate(request, webhook);
    };
    ASSIGN_OR_RETURN(const StoredWebhook webhook, registry_.table().Modify(name, change));
    TellDispatcher();
    return webhook.shown();
  }

  absl::Status ApplyUpdate(const v1::UpdateWebhookRequest& request, StoredWebhook& webhook) const {
    v1::Webhook& shown = *webhook.mutable_shown();
    if (request.has_url()) RETURN_IF_ERROR(registry_.SetUrl(request.url(), webhook));
    if (request.has_signing_secret()) {
      RETURN_IF_ERROR(registry_.SetSigningSecret(request.signing_secret(), webhook));
    }
    if (request.has_filter()) RETURN_IF_ERROR(SetWebhookFilter(request.filter(), shown));
    if (request.has_format()) RETURN_IF_ERROR(SetWebhookFormat(request.format(), shown));
    if (request.has_paused()) shown.set_paused(request.paused());
    if (request.has_after_sequence()) MoveCursor(request.after_sequence(), webhook);
    webhook.set_revision(webhook.revision() + 1);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Webhook> Delete(const Caller& caller,
                                     const v1::DeleteWebhookRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kSubmitter));
    const auto check = [&](StoredWebhook& webhook) {
      return RequireMayChangeWebhook(caller, webhook.shown());
    };
    ASSIGN_OR_RETURN(const StoredWebhook webhook, registry_.table().Remove(name, check));
    TellDispatcher();
    return webhook.shown();
  }

  void TellDispatcher() {
    registry_.NoteChange();
    dispatcher_.Refresh();
  }

  const Authenticator& authenticator_;
  Store& store_;
  const WebhookRegistry& registry_;
  WebhookDispatcher& dispatcher_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeWebhookService(const Authenticator& authenticator, Store& store,
                                                  const WebhookRegistry& registry,
                                                  WebhookDispatcher& dispatcher) {
  return std::make_shared<WebhookService>(authenticator, store, registry, dispatcher);
}

}  // namespace slipway::experiment

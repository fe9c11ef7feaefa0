#include "services/experiment/api/secret_service.h"

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "services/experiment/api/scoped_requests.h"
#include "services/experiment/api/serve.h"
#include "slipway/v1/secret_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

absl::Status CheckSecretValue(const std::string& value) {
  constexpr size_t kMaxBytes = 64 << 10;
  if (value.empty()) return BadRequest("value", "is required");
  if (value.size() > kMaxBytes)
    return BadRequest("value", OverLimit(value.size(), "bytes", kMaxBytes));
  if (!absl::StrContains(value, '\0')) return absl::OkStatus();
  return BadRequest("value", "holds a NUL character, which no variable can");
}

class SecretService : public v1::SecretService::Service {
 public:
  SecretService(const Authenticator& authenticator, const Vault& vault)
      : authenticator_(authenticator), vault_(vault) {}

  grpc::Status CreateSecret(grpc::ServerContext* context, const v1::CreateSecretRequest* request,
                            v1::Secret* response) override {
    return Serve(authenticator_, *this, &SecretService::Create, *context, *request, *response);
  }

  grpc::Status GetSecret(grpc::ServerContext* context, const v1::GetSecretRequest* request,
                         v1::Secret* response) override {
    return Serve(authenticator_, *this, &SecretService::Get, *context, *request, *response);
  }

  grpc::Status ListSecrets(grpc::ServerContext* context, const v1::ListSecretsRequest* request,
                           v1::ListSecretsResponse* response) override {
    return Serve(authenticator_, *this, &SecretService::List, *context, *request, *response);
  }

  grpc::Status UpdateSecret(grpc::ServerContext* context, const v1::UpdateSecretRequest* request,
                            v1::Secret* response) override {
    return Serve(authenticator_, *this, &SecretService::Update, *context, *request, *response);
  }

  grpc::Status DeleteSecret(grpc::ServerContext* context, const v1::DeleteSecretRequest* request,
                            v1::Secret* response) override {
    return Serve(authenticator_, *this, &SecretService::Delete, *context, *request, *response);
  }

 private:
  absl::StatusOr<v1::Secret> Create(const Caller& caller, const v1::CreateSecretRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kSubmitter));
    RETURN_IF_ERROR(CheckSecretValue(request.value()));
    StoredSecret secret;
    v1::Secret& shown = *secret.mutable_shown();
    shown.set_namespace_(name.name_space);
    shown.set_name(name.name);
    shown.set_owner(caller.user);
    *shown.mutable_create_time() = *shown.mutable_update_time() = ToProto(absl::Now());
    vault_.SetValue(request.value(), secret);
    RETURN_IF_ERROR(vault_.table().Insert(secret));
    return shown;
  }

  absl::StatusOr<v1::Secret> Get(const Caller& caller, const v1::GetSecretRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kViewer));
    ASSIGN_OR_RETURN(const StoredSecret secret, vault_.table().Get(name));
    return secret.shown();
  }

  absl::StatusOr<v1::ListSecretsResponse> List(const Caller& caller,
                                               const v1::ListSecretsRequest& request) {
    v1::ListSecretsResponse response;
    ASSIGN_OR_RETURN(*response.mutable_next_page_token(),
                     ListVisible(vault_.table(), caller, request, *response.mutable_secrets()));
    return response;
  }

  absl::StatusOr<v1::Secret> Update(const Caller& caller, const v1::UpdateSecretRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kSubmitter));
    RETURN_IF_ERROR(CheckSecretValue(request.value()));
    const auto replace = [&](StoredSecret& secret) {
      *secret.mutable_shown()->mutable_update_time() = ToProto(absl::Now());
      vault_.SetValue(request.value(), secret);
      return RequireOwnerOrAdmin(caller, secret.shown());
    };
    ASSIGN_OR_RETURN(const StoredSecret secret, vault_.table().Modify(name, replace));
    return secret.shown();
  }

  absl::StatusOr<v1::Secret> Delete(const Caller& caller, const v1::DeleteSecretRequest& request) {
    ASSIGN_OR_RETURN(const ScopedName name, ResolveName(caller, request, UserRole::kSubmitter));
    const auto check = [&](StoredSecret& secret) {
      return RequireOwnerOrAdmin(caller, secret.shown());
    };
    ASSIGN_OR_RETURN(const StoredSecret secret, vault_.table().Remove(name, check));
    return secret.shown();
  }

  const Authenticator& authenticator_;
  const Vault& vault_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeSecretService(const Authenticator& authenticator,
                                                 const Vault& vault) {
  return std::make_shared<SecretService>(authenticator, vault);
}

}  // namespace slipway::experiment

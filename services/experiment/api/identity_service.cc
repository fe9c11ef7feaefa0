#include "services/experiment/api/identity_service.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "services/experiment/api/serve.h"
#include "slipway/v1/identity_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

// A provider may refuse a scope that it does not know.
std::vector<std::string> UsualScopes(const ProviderMetadata& provider) {
  std::vector<std::string> scopes = {"openid"};
  for (const char* scope : {"profile", "email", "groups", "offline_access"}) {
    if (std::ranges::count(provider.scopes_supported, scope) > 0) scopes.emplace_back(scope);
  }
  return scopes;
}

class IdentityService : public v1::IdentityService::Service {
 public:
  explicit IdentityService(const Host& host) : host_(host) {}

  grpc::Status GetMe(grpc::ServerContext* context, const v1::GetMeRequest* /*request*/,
                     v1::Me* response) override {
    const absl::StatusOr<Caller> caller = Identify(host_.authenticator(), *context);
    if (!caller.ok()) return ToGrpc(caller.status());
    response->set_user(caller->user);
    for (const auto& [name_space, role] : caller->roles) {
      (*response->mutable_roles())[name_space] = std::string(RoleWord(role));
    }
    // A Timestamp ends with the year 9999.
    if (caller->expires < absl::FromCivil(absl::CivilYear(10'000), absl::UTCTimeZone())) {
      *response->mutable_expire_time() = ToProto(caller->expires);
    }
    return grpc::Status::OK;
  }

  grpc::Status GetSignIn(grpc::ServerContext* /*context*/, const v1::GetSignInRequest* /*request*/,
                         v1::SignIn* response) override {
    const HostOptions& options = host_.options();
    if (options.oidc_issuer.empty()) return grpc::Status::OK;
    const absl::StatusOr<ProviderMetadata> provider = host_.oidc_provider();
    if (!provider.ok()) {
      return ToGrpc(absl::UnavailableError(absl::StrCat(
          "the server has not reached its OIDC provider: ", provider.status().message())));
    }
    response->set_issuer(options.oidc_issuer);
    response->set_client_id(options.OidcClientId());
    response->set_use_access_token(options.OidcAudience() != options.OidcClientId());
    const auto scopes = options.oidc_scopes.empty() ? UsualScopes(*provider) : options.oidc_scopes;
    response->mutable_scopes()->Add(scopes.begin(), scopes.end());
    response->set_authorization_endpoint(provider->authorization_endpoint);
    response->set_device_authorization_endpoint(provider->device_authorization_endpoint);
    response->set_token_endpoint(provider->token_endpoint);
    return grpc::Status::OK;
  }

 private:
  const Host& host_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeIdentityService(const Host& host) {
  return std::make_shared<IdentityService>(host);
}

}  // namespace slipway::experiment

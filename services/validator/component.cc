#include "services/validator/component.h"

#include "common/rpc/caller.h"
#include "common/rpc/direct_calls.h"
#include "common/rpc/status.h"
#include "services/validator/definition_service.h"
#include "services/validator/public/validate.h"
#include "slipway/v1/validation_service.grpc.pb.h"

namespace slipway::validator {
namespace {

class ValidatorComponent final : public Component, public v1::SpecValidationService::Service {
 public:
  explicit ValidatorComponent(const Authenticator& authenticator)
      : authenticator_(authenticator), definitions_(MakeDefinitionService(authenticator)) {}

  std::vector<grpc::Service*> services() override { return {this, definitions_.get()}; }

  grpc::Status ValidateSpec(grpc::ServerContext* context, const v1::ValidateSpecRequest* request,
                            v1::ValidateSpecResponse* response) override {
    const absl::StatusOr<Caller> caller = Identify(authenticator_, *context);
    if (!caller.ok()) return ToGrpc(caller.status());
    const std::string usual = caller->DefaultNamespace();
    if (usual.empty() || !request->default_namespace().empty()) {
      *response = Validate(*request);
    } else {
      // What creating the spec would give this caller.
      v1::ValidateSpecRequest confined = *request;
      confined.set_default_namespace(usual);
      *response = Validate(confined);
    }
    return grpc::Status::OK;
  }

 private:
  const Authenticator& authenticator_;
  const std::shared_ptr<grpc::Service> definitions_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& /*options*/) {
  host.direct_calls().Offer<v1::ValidateSpecRequest, v1::ValidateSpecResponse>(
      [](const v1::ValidateSpecRequest& request) { return Validate(request); });
  return std::make_unique<ValidatorComponent>(host.authenticator());
}

}  // namespace slipway::validator

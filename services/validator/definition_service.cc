#include "services/validator/definition_service.h"

#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "services/validator/public/definitions.h"
#include "services/validator/public/validate.h"
#include "slipway/internal/v1/definition_service.grpc.pb.h"

namespace slipway::validator {
namespace {

absl::StatusOr<internal::v1::SplitSpecsResponse> SplitForTransport(absl::string_view text) {
  internal::v1::SplitSpecsResponse response;
  for (const std::string& padded : SplitDocuments(text)) {
    const size_t lines = std::min(padded.find_first_not_of('\n'), padded.size());
    auto& document = *response.add_documents();
    document.set_lines_before(static_cast<int>(lines));
    document.set_text(padded.substr(lines));
  }
  return response;
}

class DefinitionService : public internal::v1::DefinitionSourceService::Service {
 public:
  explicit DefinitionService(const Authenticator& authenticator) : authenticator_(authenticator) {}

  grpc::Status ReadTemplate(grpc::ServerContext* context,
                            const internal::v1::ReadDefinitionRequest* request,
                            v1::Template* response) override {
    return ToGrpc(Read(validator::ReadTemplate, *context, *request, *response));
  }

  grpc::Status ReadEnvironment(grpc::ServerContext* context,
                               const internal::v1::ReadDefinitionRequest* request,
                               v1::Environment* response) override {
    return ToGrpc(Read(validator::ReadEnvironment, *context, *request, *response));
  }

  grpc::Status SplitSpecs(grpc::ServerContext* context,
                          const internal::v1::ReadDefinitionRequest* request,
                          internal::v1::SplitSpecsResponse* response) override {
    return ToGrpc(Read(SplitForTransport, *context, *request, *response));
  }

 private:
  template <typename Message>
  absl::Status Read(absl::StatusOr<Message> (*read)(absl::string_view),
                    const grpc::ServerContext& context,
                    const internal::v1::ReadDefinitionRequest& request, Message& response) {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    ASSIGN_OR_RETURN(response, read(request.text()));
    return absl::OkStatus();
  }

  const Authenticator& authenticator_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeDefinitionService(const Authenticator& authenticator) {
  return std::make_shared<DefinitionService>(authenticator);
}

}  // namespace slipway::validator

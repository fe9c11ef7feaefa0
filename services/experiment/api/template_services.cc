#include "services/experiment/api/template_services.h"

#include "services/experiment/api/serve.h"
#include "slipway/v1/environment_service.grpc.pb.h"
#include "slipway/v1/template_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

class TemplateService : public v1::TemplateService::Service {
 public:
  TemplateService(const Authenticator& authenticator, FormParts& parts, Experiments& experiments)
      : authenticator_(authenticator), parts_(parts), experiments_(experiments) {}

  grpc::Status CreateTemplate(grpc::ServerContext* context,
                              const v1::CreateTemplateRequest* request,
                              v1::Template* response) override {
    return Serve(authenticator_, parts_.templates, &Templates::Create, *context, *request,
                 *response);
  }

  grpc::Status GetTemplate(grpc::ServerContext* context, const v1::GetTemplateRequest* request,
                           v1::Template* response) override {
    return Serve(authenticator_, parts_.templates, &Templates::Get, *context, *request, *response);
  }

  grpc::Status ListTemplates(grpc::ServerContext* context, const v1::ListTemplatesRequest* request,
                             v1::ListTemplatesResponse* response) override {
    return Serve(authenticator_, parts_.templates, &Templates::List, *context, *request, *response);
  }

  grpc::Status UpdateTemplate(grpc::ServerContext* context,
                              const v1::UpdateTemplateRequest* request,
                              v1::Template* response) override {
    return Serve(authenticator_, parts_.templates, &Templates::Update, *context, *request,
                 *response);
  }

  grpc::Status DeleteTemplate(grpc::ServerContext* context,
                              const v1::DeleteTemplateRequest* request,
                              v1::Template* response) override {
    return Serve(authenticator_, parts_.templates, &Templates::Delete, *context, *request,
                 *response);
  }

  grpc::Status PreviewTemplate(grpc::ServerContext* context,
                               const v1::PreviewTemplateRequest* request,
                               v1::PreviewTemplateResponse* response) override {
    return Serve(authenticator_, parts_.forms, &Forms::Preview, *context, *request, *response);
  }

  grpc::Status MatchTemplate(grpc::ServerContext* context, const v1::MatchTemplateRequest* request,
                             v1::MatchTemplateResponse* response) override {
    return Serve(authenticator_, parts_.forms, &Forms::Match, *context, *request, *response);
  }

  grpc::Status SubmitTemplate(grpc::ServerContext* context,
                              const v1::SubmitTemplateRequest* request,
                              v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Submit, *context, *request, *response);
  }

 private:
  const Authenticator& authenticator_;
  FormParts& parts_;
  Experiments& experiments_;
};

class EnvironmentService : public v1::EnvironmentService::Service {
 public:
  EnvironmentService(const Authenticator& authenticator, Environments& environments)
      : authenticator_(authenticator), environments_(environments) {}

  grpc::Status CreateEnvironment(grpc::ServerContext* context,
                                 const v1::CreateEnvironmentRequest* request,
                                 v1::Environment* response) override {
    return Serve(authenticator_, environments_, &Environments::Create, *context, *request,
                 *response);
  }

  grpc::Status GetEnvironment(grpc::ServerContext* context,
                              const v1::GetEnvironmentRequest* request,
                              v1::Environment* response) override {
    return Serve(authenticator_, environments_, &Environments::Get, *context, *request, *response);
  }

  grpc::Status ListEnvironments(grpc::ServerContext* context,
                                const v1::ListEnvironmentsRequest* request,
                                v1::ListEnvironmentsResponse* response) override {
    return Serve(authenticator_, environments_, &Environments::List, *context, *request, *response);
  }

  grpc::Status UpdateEnvironment(grpc::ServerContext* context,
                                 const v1::UpdateEnvironmentRequest* request,
                                 v1::Environment* response) override {
    return Serve(authenticator_, environments_, &Environments::Update, *context, *request,
                 *response);
  }

  grpc::Status DeleteEnvironment(grpc::ServerContext* context,
                                 const v1::DeleteEnvironmentRequest* request,
                                 v1::Environment* response) override {
    return Serve(authenticator_, environments_, &Environments::Delete, *context, *request,
                 *response);
  }

 private:
  const Authenticator& authenticator_;
  Environments& environments_;
};

}  // namespace

std::vector<std::shared_ptr<grpc::Service>> MakeTemplateServices(const Authenticator& authenticator,
                                                                 FormParts& parts,
                                                                 Experiments& experiments) {
  return {std::make_shared<TemplateService>(authenticator, parts, experiments),
          std::make_shared<EnvironmentService>(authenticator, parts.environments)};
}

}  // namespace slipway::experiment

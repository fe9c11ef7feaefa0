#include "gateway/site.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "gateway/console/routes.h"
#include "gateway/health.h"
#include "gateway/openapi/document.h"
#include "gateway/submarine/envelope.h"
#include "gateway/submarine/routes.h"
#include "gateway/transcoder/responses.h"
#include "gateway/transcoder/transcoder.h"

namespace slipway::gateway {
namespace {

bool IsForSubmarine(const Request& request) {
  return absl::StartsWith(request.path, submarine::kPrefix);
}

class GatewaySite : public Site {
 public:
  GatewaySite(CallPolicy policy, BrowserGuard guard)
      : policy_(std::move(policy)), guard_(std::move(guard)) {}

  absl::Status AddRoutes(const std::vector<const google::protobuf::ServiceDescriptor*>& api,
                         Services& services) {
    std::vector<std::string> service_names;
    for (const google::protobuf::ServiceDescriptor* service : api) {
      ASSIGN_OR_RETURN(const std::vector<Binding> bindings, BindingsOf(*service));
      if (!bindings.empty()) service_names.push_back(service->full_name());
      bindings_.insert(bindings_.end(), bindings.begin(), bindings.end());
    }
    for (const Binding& binding : bindings_) {
      RETURN_IF_ERROR(AddTranscodedRoute(router_, binding, services, policy_));
    }
    RETURN_IF_ERROR(submarine::AddRoutes(router_, services, policy_));
    RETURN_IF_ERROR(console::AddRoutes(router_, services));
    RETURN_IF_ERROR(AddHealthRoutes(router_, services, service_names));
    return router_.Add("GET", "/openapi.json", [this](const auto& exchange, const Fields&) {
      if (openapi_.empty()) openapi_ = OpenApiDocument(bindings_);
      exchange->Respond(MakeResponse(200, kJson, openapi_));
      return absl::OkStatus();
    });
  }

  void Handle(const std::shared_ptr<Exchange>& exchange) override {
    const Request& request = exchange->request();
    if (const std::optional<Refusal> refusal = guard_.Check(request)) {
      return exchange->Respond(Refuse(request, *refusal));
    }
    if (const absl::Status status = Route(exchange); !status.ok()) {
      exchange->Respond(Refuse(request, {HttpStatusOf(status.code()), status}));
    }
  }

  Response Refuse(const Request& request, const Refusal& refusal) const override {
    return IsForSubmarine(request) ? submarine::Failure(refusal) : StatusResponse(refusal);
  }

 private:
  absl::Status Route(const std::shared_ptr<Exchange>& exchange) {
    const Request& request = exchange->request();
    absl::string_view path = request.path;
    if (IsForSubmarine(request)) absl::ConsumeSuffix(&path, "/");
    ASSIGN_OR_RETURN(const Router::Match match, router_.Find(request.method, path));
    if (match.handler != nullptr) return (*match.handler)(exchange, match.variables);

    const std::string allowed = absl::StrJoin(match.methods, ", ");
    const absl::Status status = absl::UnimplementedError(
        absl::StrCat("this path takes ", allowed, ", and not ", Abridge(request.method, 20)));
    Response response = Refuse(request, {405, status});
    response.headers.emplace_back("Allow", allowed);
    exchange->Respond(std::move(response));
    return absl::OkStatus();
  }

  const CallPolicy policy_;
  const BrowserGuard guard_;
  Router router_;
  std::vector<Binding> bindings_;
  // Made when first asked for, to keep it out of the time that a server takes to start.
  std::string openapi_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Site>> CreateSite(
    const std::vector<const google::protobuf::ServiceDescriptor*>& api, Services& services,
    CallPolicy policy, BrowserGuard guard) {
  auto site = std::make_unique<GatewaySite>(std::move(policy), std::move(guard));
  RETURN_IF_ERROR(site->AddRoutes(api, services));
  return site;
}

}  // namespace slipway::gateway

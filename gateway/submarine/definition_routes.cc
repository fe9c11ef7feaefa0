#include "gateway/submarine/definition_routes.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/violations.h"
#include "common/yaml/parse.h"
#include "gateway/rpc/calls.h"
#include "gateway/submarine/definition_view.h"
#include "gateway/submarine/envelope.h"
#include "gateway/submarine/experiment_view.h"
#include "gateway/submarine/long_result.h"
#include "gateway/transcoder/request_reader.h"
#include "slipway/v1/template_service.pb.h"

namespace slipway::gateway::submarine {
namespace {

// The messages of one kind, and Submarine's words for its errors.
struct Templates {
  using Item = v1::Template;
  using Create = v1::CreateTemplateRequest;
  using Get = v1::GetTemplateRequest;
  using Update = v1::UpdateTemplateRequest;
  using Delete = v1::DeleteTemplateRequest;
  using List = v1::ListTemplatesRequest;
  using Page = v1::ListTemplatesResponse;
  static const auto& Items(const Page& page) { return page.templates(); }
  static constexpr char kPath[] = "/api/v1/template";
  static constexpr char kNotFound[] = "ExperimentTemplate not found.";
  static constexpr char kNoBody[] = "Invalid experimentTemplate spec.";
  static constexpr char kExists[] = "Unable to insert or update the experimentTemplate spec: ";
};

struct Environments {
  using Item = v1::Environment;
  using Create = v1::CreateEnvironmentRequest;
  using Get = v1::GetEnvironmentRequest;
  using Update = v1::UpdateEnvironmentRequest;
  using Delete = v1::DeleteEnvironmentRequest;
  using List = v1::ListEnvironmentsRequest;
  using Page = v1::ListEnvironmentsResponse;
  static const auto& Items(const Page& page) { return page.environments(); }
  static constexpr char kPath[] = "/api/v1/environment";
  static constexpr char kNotFound[] = "Environment not found.";
  static constexpr char kNoBody[] = "Invalid environment spec.";
  static constexpr char kExists[] = "Unable to process the environment spec. ";
};

// One request to one of these routes.
struct DefinitionVisit {
  // Calls the RPC that takes `request`.
  void Start(const google::protobuf::Message& request, OnReply on_reply) const {
    const std::string& type = request.GetDescriptor()->name();
    const auto& rpc = *request.GetDescriptor()->file()->service(0)->FindMethodByName(
        type.substr(0, type.rfind("Request")));
    CallFor(*exchange, services, MakeCall(rpc, request, options), std::move(on_reply));
  }

  std::shared_ptr<Exchange> exchange;
  Services& services;
  CallOptions options;
  // From the path, if it has one.
  std::string name;
};

template <typename Kind>
Response Refuse(const absl::Status& status) {
  if (absl::IsNotFound(status)) return Failure(absl::NotFoundError(Kind::kNotFound));
  if (!absl::IsAlreadyExists(status)) return Failure(AboutEnvironment(status));
  return Failure(absl::InvalidArgumentError(absl::StrCat(Kind::kExists, status.message())));
}

template <typename Kind, typename Request>
absl::Status ServeOne(const DefinitionVisit& visit) {
  Request request;
  if constexpr (requires { request.name(); }) request.set_name(visit.name);
  if constexpr (requires { request.text(); }) {
    ASSIGN_OR_RETURN(const absl::string_view body, visit.exchange->request().Text());
    const absl::string_view content = absl::StripAsciiWhitespace(body);
    if (content.empty() || content == "null") return absl::InvalidArgumentError(Kind::kNoBody);
    request.set_text(std::string(body));
  }
  visit.Start(request, [exchange = visit.exchange](const Reply& reply) {
    typename Kind::Item item;
    const absl::Status status = Unpack(reply, item);
    exchange->Respond(status.ok() ? Success(DefinitionJson(item)) : Refuse<Kind>(status));
  });
  return absl::OkStatus();
}

template <typename Kind>
void ServePage(const DefinitionVisit& visit, const std::shared_ptr<LongResult>& result,
               const std::string& token) {
  typename Kind::List request;
  request.set_page_token(token);
  visit.Start(request, [visit, result, is_first = token.empty()](const Reply& reply) {
    typename Kind::Page page;
    if (const absl::Status status = Unpack(reply, page); !status.ok()) return result->Fail(status);
    const char* separator = is_first ? "" : ",";
    for (const auto& item : Kind::Items(page)) {
      absl::StrAppend(&result->json(), std::exchange(separator, ","), DefinitionJson(item));
    }
    if (page.next_page_token().empty()) {
      result->json() += ']';
      return result->Finish();
    }
    result->WhenReady(
        [visit, result, next = page.next_page_token()] { ServePage<Kind>(visit, result, next); });
  });
}

template <typename Kind>
absl::Status ServeAll(const DefinitionVisit& visit) {
  const auto result = std::make_shared<LongResult>(visit.exchange);
  result->json() += '[';
  ServePage<Kind>(visit, result, "");
  return absl::OkStatus();
}

absl::Status ReadYamlParams(const Request& http, v1::SubmitTemplateRequest& request) {
  ASSIGN_OR_RETURN(const absl::string_view body, http.Text());
  const absl::StatusOr<yaml::Node> root = yaml::Load(body);
  if (!root.ok()) {
    return BadRequest("params", absl::StrCat("cannot be read: ", root.status().message()));
  }
  if (root->is_null()) return absl::OkStatus();
  if (!root->is_map()) return BadRequest("params", "must be a key of a YAML mapping");
  const yaml::Node* params = root->Find("params");
  if (params == nullptr || params->is_null()) return absl::OkStatus();
  if (!params->is_map()) return BadRequest("params", "must be a mapping of names to values");
  for (const yaml::Node& entry : params->children) {
    if (entry.is_null()) continue;
    if (!entry.is_scalar())
      return BadRequest("params", "must be a mapping of names to single values");
    (*request.mutable_params())[entry.key] = entry.text;
  }
  return absl::OkStatus();
}

absl::Status Submit(const DefinitionVisit& visit) {
  const Request& http = visit.exchange->request();
  v1::SubmitTemplateRequest request;
  RETURN_IF_ERROR(http.format() == BodyFormat::kYaml
                      ? ReadYamlParams(http, request)
                      : ReadRequest({.body = "*"}, http, {}, request, UnknownFields::kIgnore));
  request.set_name(visit.name);
  visit.Start(request, [exchange = visit.exchange](const Reply& reply) {
    v1::Experiment experiment;
    const absl::Status status = Unpack(reply, experiment);
    if (absl::IsAlreadyExists(status)) return exchange->Respond(Failure(status));
    exchange->Respond(status.ok() ? Success(ExperimentJson(experiment, Occasion::kCreate))
                                  : Refuse<Templates>(status));
  });
  return absl::OkStatus();
}

struct Routes {
  absl::Status Add(const char* method, const std::string& path,
                   absl::Status (*serve)(const DefinitionVisit&)) const {
    const auto handle = [*this, serve](const std::shared_ptr<Exchange>& exchange,
                                       const Fields& variables) -> absl::Status {
      ASSIGN_OR_RETURN(CallOptions options, CallOptionsOf(exchange->request(), policy));
      return serve({exchange, services, std::move(options), ToUtf8(ValueOf(variables, "name"))});
    };
    return router.Add(method, path, handle);
  }

  template <typename Kind>
  absl::Status AddKind() const {
    const std::string one = absl::StrCat(Kind::kPath, "/{name}");
    RETURN_IF_ERROR(Add("POST", Kind::kPath, ServeOne<Kind, typename Kind::Create>));
    RETURN_IF_ERROR(Add("GET", Kind::kPath, ServeAll<Kind>));
    RETURN_IF_ERROR(Add("GET", one, ServeOne<Kind, typename Kind::Get>));
    RETURN_IF_ERROR(Add("PATCH", one, ServeOne<Kind, typename Kind::Update>));
    return Add("DELETE", one, ServeOne<Kind, typename Kind::Delete>);
  }

  Router& router;
  Services& services;
  const CallPolicy& policy;
};

}  // namespace

absl::Status AddDefinitionRoutes(Router& router, Services& services, const CallPolicy& policy) {
  const Routes routes = {router, services, policy};
  RETURN_IF_ERROR(routes.AddKind<Templates>());
  RETURN_IF_ERROR(routes.AddKind<Environments>());
  return routes.Add("POST", "/api/v1/experiment/{name}", Submit);
}

}  // namespace slipway::gateway::submarine

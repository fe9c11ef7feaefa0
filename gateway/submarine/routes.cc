#include "gateway/submarine/routes.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "gateway/http/url.h"
#include "gateway/submarine/artifacts.h"
#include "gateway/submarine/definition_routes.h"
#include "gateway/submarine/envelope.h"
#include "gateway/submarine/experiment_view.h"
#include "gateway/submarine/listing.h"
#include "gateway/submarine/logs.h"

namespace slipway::gateway::submarine {
namespace {

// One request to one of the experiment routes.
struct Visit {
  // Makes a call that returns an experiment, and hands that on unless it fails.
  void Fetch(const std::string& rpc, const google::protobuf::Message& request,
             std::function<void(const v1::Experiment&)> then) const {
    CallFor(
        *exchange, calls.services, calls.Make(rpc, request),
        [exchange = exchange, has_id = !id.empty(), then = std::move(then)](const Reply& reply) {
          v1::Experiment experiment;
          const absl::Status status = Unpack(reply, experiment);
          if (status.ok()) return then(experiment);
          exchange->Respond(Failure(AboutEnvironment(has_id ? AboutExperiment(status) : status)));
        });
  }

  absl::Status Answer(const std::string& rpc, const google::protobuf::Message& request,
                      Occasion occasion) const {
    Fetch(rpc, request, [exchange = exchange, occasion](const v1::Experiment& experiment) {
      exchange->Respond(Success(ExperimentJson(experiment, occasion)));
    });
    return absl::OkStatus();
  }

  absl::Status AnswerForEach(std::function<std::string(const v1::Experiment&)> describe) const {
    ASSIGN_OR_RETURN(const Fields query, ParseQuery(exchange->request().query));
    ASSIGN_OR_RETURN(const absl::string_view word, ParseStatusWord(ValueOf(query, "status")));
    AnswerWithList(exchange, calls, word, std::move(describe));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> SpecText() const {
    ASSIGN_OR_RETURN(const absl::string_view body, exchange->request().Text());
    const absl::string_view content = absl::StripAsciiWhitespace(body);
    if (content.empty() || content == "null") {
      return absl::InvalidArgumentError("Invalid experiment spec.");
    }
    return std::string(body);
  }

  std::shared_ptr<Exchange> exchange;
  ExperimentCalls calls;
  // From the path, if it has one.
  std::string id;
};

absl::Status Create(const Visit& visit) {
  v1::CreateExperimentRequest request;
  ASSIGN_OR_RETURN(*request.mutable_text(), visit.SpecText());
  return visit.Answer("CreateExperiment", request, Occasion::kCreate);
}

absl::Status Get(const Visit& visit) {
  v1::GetExperimentRequest request;
  request.set_id(visit.id);
  return visit.Answer("GetExperiment", request, Occasion::kRead);
}

absl::Status Patch(const Visit& visit) {
  v1::UpdateExperimentRequest request;
  request.set_id(visit.id);
  ASSIGN_OR_RETURN(*request.mutable_text(), visit.SpecText());
  return visit.Answer("UpdateExperiment", request, Occasion::kRead);
}

absl::Status Delete(const Visit& visit) {
  v1::DeleteExperimentRequest request;
  request.set_id(visit.id);
  return visit.Answer("DeleteExperiment", request, Occasion::kDelete);
}

absl::Status List(const Visit& visit) {
  return visit.AnswerForEach(
      [](const v1::Experiment& experiment) { return ExperimentJson(experiment, Occasion::kRead); });
}

absl::Status ListLogs(const Visit& visit) { return visit.AnswerForEach(PodNamesJson); }

absl::Status GetLogs(const Visit& visit) {
  v1::GetExperimentRequest request;
  request.set_id(visit.id);
  visit.Fetch("GetExperiment", request, [visit](const v1::Experiment& experiment) {
    AnswerWithLogs(visit.exchange, visit.calls, experiment);
  });
  return absl::OkStatus();
}

absl::Status ListArtifacts(const Visit& visit) {
  AnswerWithArtifacts(visit.exchange, visit.calls, visit.id);
  return absl::OkStatus();
}

struct Route {
  const char* method;
  const char* path;
  absl::Status (*serve)(const Visit&);
};

constexpr Route kRoutes[] = {
    {"POST", "/api/v1/experiment", Create},
    {"GET", "/api/v1/experiment", List},
    {"GET", "/api/v1/experiment/{id}", Get},
    {"PATCH", "/api/v1/experiment/{id}", Patch},
    {"DELETE", "/api/v1/experiment/{id}", Delete},
    {"GET", "/api/v1/experiment/logs", ListLogs},
    {"GET", "/api/v1/experiment/logs/{id}", GetLogs},
    {"GET", "/api/v1/experiment/artifacts/{id}", ListArtifacts},
};

// A route of Submarine's that Slipway does not serve.
struct Gap {
  const char* method;
  const char* path;
  const char* message;
};

constexpr Gap kGaps[] = {
    {"GET", "/api/v1/experiment/tensorboard", "Slipway runs no TensorBoard"},
    {"GET", "/api/v1/experiment/mlflow", "Slipway runs no MLflow"},
    {"POST", "/api/auth/token",
     "Slipway has no passwords; send the token from the server's data directory as "
     "\"Authorization: Bearer TOKEN\""},
};

absl::Status AddGap(Router& router, const Gap& gap) {
  return router.Add(gap.method, gap.path, [&gap](const auto&, const Fields&) {
    return absl::UnimplementedError(gap.message);
  });
}

}  // namespace

absl::Status AddRoutes(Router& router, Services& services, const CallPolicy& policy) {
  for (const Route& route : kRoutes) {
    const auto handle = [&route, &services, &policy](const std::shared_ptr<Exchange>& exchange,
                                                     const Fields& variables) -> absl::Status {
      ASSIGN_OR_RETURN(CallOptions options, CallOptionsOf(exchange->request(), policy));
      return route.serve(
          {exchange, {services, std::move(options)}, std::string(ValueOf(variables, "id"))});
    };
    RETURN_IF_ERROR(router.Add(route.method, route.path, handle));
  }
  RETURN_IF_ERROR(AddDefinitionRoutes(router, services, policy));
  for (const Gap& gap : kGaps) RETURN_IF_ERROR(AddGap(router, gap));
  return router.Add("GET", "/api/v1/experiment/ping", [](const auto& exchange, const Fields&) {
    exchange->Respond(Success(Quoted("Pong")));
    return absl::OkStatus();
  });
}

}  // namespace slipway::gateway::submarine

#include "gateway/health.h"

#include <google/protobuf/wrappers.pb.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "gateway/rpc/calls.h"

namespace slipway::gateway {
namespace {

constexpr char kText[] = "text/plain; charset=utf-8";
constexpr absl::Duration kProbeTimeout = absl::Seconds(3);

bool IsServing(const Reply& reply) {
  // It has the wire form of grpc.health.v1.HealthCheckResponse, which gRPC does not install.
  google::protobuf::Int32Value response;
  constexpr int kServing = 1;
  return Unpack(reply, response).ok() && response.value() == kServing;
}

Response Verdict(const std::map<std::string, bool>& serving) {
  Response response = MakeResponse(200, kText);
  for (const auto& [name, ok] : serving) {
    absl::StrAppend(&response.body, name, ok ? ": ok\n" : ": not serving\n");
    if (!ok) response.status = 503;
  }
  return response;
}

}  // namespace

absl::Status AddHealthRoutes(Router& router, Services& services,
                             const std::vector<std::string>& service_names) {
  RETURN_IF_ERROR(router.Add("GET", "/healthz", [](const auto& exchange, const Fields&) {
    exchange->Respond(MakeResponse(200, kText, "ok\n"));
    return absl::OkStatus();
  }));
  const auto probe = [&services, service_names](const std::shared_ptr<Exchange>& exchange,
                                                const Fields&) {
    const auto serving = std::make_shared<std::map<std::string, bool>>();
    for (const std::string& name : service_names) {
      Call call{.service = name,
                .path = "/grpc.health.v1.Health/Check",
                .options = {.timeout = kProbeTimeout}};
      services.Unary(std::move(call))
          ->Read([exchange, serving, name, count = service_names.size()](const Reply& reply) {
            (*serving)[name] = IsServing(reply);
            if (serving->size() == count) exchange->Respond(Verdict(*serving));
          });
    }
    return absl::OkStatus();
  };
  return router.Add("GET", "/readyz", probe);
}

}  // namespace slipway::gateway

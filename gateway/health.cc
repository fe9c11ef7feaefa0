#include "gateway/health.h"

#include <google/protobuf/wrappers.pb.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/rpc/health.h"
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

// Only a clear no counts: the server may be away, which has a line of its own.
bool LacksRoom(const Reply& reply) { return reply.message.has_value() && !IsServing(reply); }

// The answers that one probe has gathered.
struct Readiness {
  Response Verdict() const {
    Response response = MakeResponse(200, kText);
    for (const auto& [name, ok] : serving) {
      absl::StrAppend(&response.body, name, ok ? ": ok\n" : ": not serving\n");
      if (!ok) response.status = 503;
    }
    if (disk_is_full) {
      response.body += "disk: full\n";
      response.status = 503;
    }
    return response;
  }

  size_t awaited = 0;
  std::map<std::string, bool> serving;
  bool disk_is_full = false;
};

}  // namespace

absl::Status AddHealthRoutes(Router& router, Services& services,
                             const std::vector<std::string>& service_names) {
  RETURN_IF_ERROR(router.Add("GET", "/healthz", [](const auto& exchange, const Fields&) {
    exchange->Respond(MakeResponse(200, kText, "ok\n"));
    return absl::OkStatus();
  }));
  const auto probe = [&services, service_names](const std::shared_ptr<Exchange>& exchange,
                                                const Fields&) {
    const auto readiness = std::make_shared<Readiness>(Readiness{2 * service_names.size()});
    for (const std::string& name : service_names) {
      for (const bool of_disk : {false, true}) {
        // It has the wire form of grpc.health.v1.HealthCheckRequest.
        google::protobuf::StringValue request;
        if (of_disk) request.set_value(kDiskHealth);
        Call call{.service = name,
                  .path = "/grpc.health.v1.Health/Check",
                  .request = request.SerializeAsString(),
                  .options = {.timeout = kProbeTimeout}};
        services.Unary(std::move(call))->Read([=](const Reply& reply) {
          if (of_disk) {
            readiness->disk_is_full |= LacksRoom(reply);
          } else {
            readiness->serving[name] = IsServing(reply);
          }
          if (--readiness->awaited == 0) exchange->Respond(readiness->Verdict());
        });
      }
    }
    return absl::OkStatus();
  };
  return router.Add("GET", "/readyz", probe);
}

}  // namespace slipway::gateway

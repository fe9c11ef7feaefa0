#include "common/server/metrics_server.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "absl/strings/str_cat.h"

namespace slipway {
namespace {

constexpr char kMetricsType[] = "text/plain; version=0.0.4; charset=utf-8";

// Scrapers need no token, so they may cost little.
constexpr http::Limits kScrapeLimits = {.max_body_bytes = 1 << 10,
                                        .max_connections = 32,
                                        .max_buffered_bytes = 32 << 20,
                                        .request_timeout = absl::Seconds(10)};

}  // namespace

MetricsServer::MetricsServer(const FileDescriptor& listener, const Certificates* certificates,
                             const prometheus::Collectable& metrics)
    : metrics_(metrics), server_(http::Server::Create(listener, kScrapeLimits, certificates, {})) {
  server_->Start(*this);
}

void MetricsServer::Handle(const std::shared_ptr<http::Exchange>& exchange) {
  const http::Request& request = exchange->request();
  exchange->Respond(
      request.method == "GET" && request.path == "/metrics"
          ? http::MakeResponse(200, kMetricsType,
                               prometheus::TextSerializer().Serialize(metrics_.Collect()))
          : Refuse(request, {404, absl::NotFoundError("try GET /metrics")}));
}

http::Response MetricsServer::Refuse(const http::Request& /*request*/,
                                     const http::Refusal& refusal) const {
  return http::MakeResponse(refusal.http_status, "text/plain; charset=utf-8",
                            absl::StrCat(refusal.status.message(), "\n"));
}

}  // namespace slipway

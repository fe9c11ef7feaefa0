#pragma once

#include <prometheus/collectable.h>

#include <memory>

#include "common/http/server.h"

namespace slipway {

// Serves /metrics in Prometheus's text format, for as long as it exists.
class MetricsServer : private http::Site {
 public:
  // With `certificates` it speaks only TLS. They and `metrics` must outlive it.
  MetricsServer(const FileDescriptor& listener, const Certificates* certificates,
                const prometheus::Collectable& metrics);
  ~MetricsServer() override { server_->Stop(); }

 private:
  void Handle(const std::shared_ptr<http::Exchange>& exchange) override;
  http::Response Refuse(const http::Request& request, const http::Refusal& refusal) const override;

  const prometheus::Collectable& metrics_;
  const std::unique_ptr<http::Server> server_;
};

}  // namespace slipway

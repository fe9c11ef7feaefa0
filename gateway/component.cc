#include "gateway/component.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <sys/resource.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/http/listener.h"
#include "common/http/server.h"
#include "gateway/rpc/grpc_services.h"
#include "gateway/site.h"
#include "slipway/v1/environment_service.pb.h"
#include "slipway/v1/experiment_service.pb.h"
#include "slipway/v1/identity_service.pb.h"
#include "slipway/v1/inspection_service.pb.h"
#include "slipway/v1/metrics_service.pb.h"
#include "slipway/v1/output_service.pb.h"
#include "slipway/v1/queue_service.pb.h"
#include "slipway/v1/secret_service.pb.h"
#include "slipway/v1/snapshot_service.pb.h"
#include "slipway/v1/sweep_service.pb.h"
#include "slipway/v1/target_service.pb.h"
#include "slipway/v1/template_service.pb.h"
#include "slipway/v1/usage_service.pb.h"
#include "slipway/v1/validation_service.pb.h"
#include "slipway/v1/watcher_service.pb.h"
#include "slipway/v1/webhook_service.pb.h"

namespace slipway::gateway {
namespace {

// A file of the API, and the server of its services.
struct Upstream {
  const google::protobuf::FileDescriptor* file;
  Link link;
};

std::vector<Upstream> Upstreams(Host& host, const Options& options) {
  return {
      {v1::GetExperimentRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::GetTemplateRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::GetEnvironmentRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::ListTargetsRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::ListQueuesRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::GetUsageRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::ValidateSpecRequest::descriptor()->file(), host.LinkTo(options.validator)},
      {v1::WatchExperimentsRequest::descriptor()->file(), host.LinkTo(options.watcher)},
      {v1::GetMetricsRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::ListOutputsRequest::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::Sweep::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::StackReport::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::Me::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::Secret::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::Webhook::descriptor()->file(), host.LinkTo(options.experiment)},
      {v1::Snapshot::descriptor()->file(), host.LinkTo(options.experiment)},
  };
}

absl::Status CheckLimits(const Options& options) {
  const http::Limits& limits = options.limits;
  if (std::min({limits.max_body_bytes, limits.max_connections, options.max_streams}) <= 0 ||
      std::min({limits.request_timeout, limits.idle_timeout, options.call_timeout}) <=
          absl::ZeroDuration()) {
    return absl::InvalidArgumentError("every --http-max-* and --http-*-timeout must be above zero");
  }
  if (limits.max_buffered_bytes < limits.max_body_bytes) {
    return absl::InvalidArgumentError(
        "--http-max-buffered-bytes must be at least --http-max-body-bytes");
  }
  return absl::OkStatus();
}

// Clients must leave descriptors for the store and the jobs, and streams connections for calls.
Options FitToDescriptors(Options options) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  int& connections = options.limits.max_connections;
  if (descriptors.rlim_cur / 2 < static_cast<rlim_t>(connections)) {
    connections = static_cast<int>(descriptors.rlim_cur / 2);
    options.max_streams = std::min(options.max_streams, connections / 4 * 3);
    log::Info("the limit on open files lowers the HTTP limits",
              {{"connections", connections}, {"streams", options.max_streams}});
  }
  return options;
}

http::Server::Observer CountIn(prometheus::Registry& metrics) {
  auto& responses = prometheus::BuildCounter()
                        .Name("slipway_gateway_responses_total")
                        .Help("HTTP responses begun, by status")
                        .Register(metrics);
  auto& dropped = prometheus::BuildCounter()
                      .Name("slipway_gateway_dropped_connections_total")
                      .Help("Connections that the gateway ended to protect itself, by reason")
                      .Register(metrics);
  auto& open = prometheus::BuildGauge()
                   .Name("slipway_gateway_connections")
                   .Help("Open HTTP connections")
                   .Register(metrics)
                   .Add({});
  const auto on_response = [&responses,
                            known = std::map<int, prometheus::Counter*>()](int status) mutable {
    prometheus::Counter*& counter = known[status];
    if (counter == nullptr) counter = &responses.Add({{"code", absl::StrCat(status)}});
    counter->Increment();
  };
  return {on_response,
          [&dropped](const char* reason) {
            dropped.Add({{"reason", reason}}).Increment();
          },
          [&open](size_t count) { open.Set(static_cast<double>(count)); }};
}

class Gateway : public Component {
 public:
  Gateway(Host& host, const Options& options, ListenAddress address, const FileDescriptor& listener)
      : host_(host),
        options_(FitToDescriptors(options)),
        address_(std::move(address)),
        server_(http::Server::Create(listener, options_.limits, host.certificates(),
                                     CountIn(host.metrics()))) {}

  absl::Status Start() override {
    GrpcServices::Options calls{
        .unary_timeout = options_.call_timeout,
        .max_streams = options_.max_streams,
        .post = [this](std::function<void()> work) { server_->Post(std::move(work)); }};
    std::vector<const google::protobuf::ServiceDescriptor*> api;
    for (const auto& [file, link] : Upstreams(host_, options_)) {
      for (int index = 0; index < file->service_count(); ++index) {
        api.push_back(file->service(index));
        calls.channels[api.back()->full_name()] = link.channel.get();
      }
    }
    services_ = GrpcServices::Create(std::move(calls), host_.metrics());
    const CallPolicy policy{.anonymous = host_.options().allow_anonymous ? absl::OkStatus()
                                                                         : MissingToken()};
    ASSIGN_OR_RETURN(
        site_, CreateSite(api, *services_, policy, BrowserGuard(address_, options_.allowed_hosts)));
    server_->Start(*site_);
    const char* scheme = host_.certificates() == nullptr ? "http://" : "https://";
    log::Info("web console", {{"url", absl::StrCat(scheme, address_.ToString(), "/")}});
    return absl::OkStatus();
  }

  void Stop() override {
    if (services_ == nullptr) return;
    server_->Post([this] { services_->EndStreams(); });
    server_->Stop();
    services_->Stop();
    // The loop may hold calls that it never finished, and those refer to the rest.
    server_.reset();
    site_.reset();
    services_.reset();
  }

  std::map<std::string, std::string> addresses() const override {
    return {{"http", address_.ToString()}};
  }

 private:
  Host& host_;
  const Options options_;
  const ListenAddress address_;
  std::unique_ptr<GrpcServices> services_;
  std::unique_ptr<Site> site_;
  std::unique_ptr<http::Server> server_;
};

}  // namespace

void Options::AddTo(Flags& flags) {
  flags.Add("http-listen", http_listen,
            "The address of the REST API; port 0 picks a free one, and empty turns it off");
  flags.Add("http-allowed-host", allowed_hosts,
            "A DNS name by which clients reach the REST API, or * for any; may be repeated");
  flags.Add("http-max-body-bytes", limits.max_body_bytes, "The largest body of a request");
  flags.Add("http-max-connections", limits.max_connections, "The most open HTTP connections");
  flags.Add("http-max-streams", max_streams, "The most open watches and log streams");
  flags.Add("http-max-buffered-bytes", limits.max_buffered_bytes,
            "The most memory for all unfinished requests and responses");
  flags.Add("http-request-timeout", limits.request_timeout,
            "The time in which a request must arrive, from its first byte");
  flags.Add("http-idle-timeout", limits.idle_timeout,
            "How long a client may send no request, or read nothing of a response");
  flags.Add("http-call-timeout", call_timeout,
            "The deadline of a call that is not a stream, unless Grpc-Timeout sets one");
}

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options) {
  if (options.http_listen.empty()) return std::make_unique<Component>();
  RETURN_IF_ERROR(CheckLimits(options));
  RETURN_IF_ERROR(host.CheckListenAddress("--http-listen", options.http_listen));
  ASSIGN_OR_RETURN(ListenAddress address, ListenAddress::Parse(options.http_listen));
  const absl::StatusOr<FileDescriptor> listener = Listen(address);
  if (!listener.ok()) {
    return absl::UnavailableError(absl::StrCat("--http-listen: ", listener.status().message()));
  }
  return std::make_unique<Gateway>(host, options, std::move(address), *listener);
}

}  // namespace slipway::gateway

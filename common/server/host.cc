#include "common/server/host.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/net/endpoints.h"
#include "common/net/listen.h"
#include "common/rpc/direct_calls.h"
#include "common/rpc/health.h"
#include "common/server/grpc_tls.h"
#include "common/server/metrics_server.h"
#include "common/server/rpc_metrics.h"
#include "common/server/security.h"

namespace slipway {
namespace {

// Calls still open so long after the components have stopped are cancelled.
constexpr auto kShutdownGrace = std::chrono::seconds(2);
constexpr absl::Duration kLongestShutdown = absl::Seconds(20);
// How soon a changed file is noticed, and a stream outlives its token.
constexpr absl::Duration kRefreshPause = absl::Milliseconds(500);

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

void LogFromGrpc(gpr_log_func_args* entry) {
  const auto write = entry->severity == GPR_LOG_SEVERITY_ERROR ? log::Warning : log::Debug;
  write("gRPC reports", {{"detail", entry->message}});
}

// The threads behind gRPC's callback API sleep for 100 ms whenever they have been idle for a
// second, and every stream waits for them. This gives them a call to complete, which nothing
// serves.
void KeepCallbackThreadsAwake(const std::shared_ptr<grpc::ChannelInterface>& channel) {
  struct Pulse {
    grpc::ClientContext context;
    grpc::Slice nothing;
    grpc::ByteBuffer request{&nothing, 1};
    grpc::ByteBuffer response;
  };
  const auto pulse = std::make_shared<Pulse>();
  pulse->context.set_deadline(std::chrono::system_clock::now());
  grpc::GenericStub(channel).UnaryCall(&pulse->context, "/pulse", {}, &pulse->request,
                                       &pulse->response, [pulse](const grpc::Status&) {});
}

class ProcessHost : public Host {
 public:
  ProcessHost(HostOptions options, std::shared_ptr<prometheus::Registry> registry,
              Security security)
      : options_(std::move(options)),
        registry_(std::move(registry)),
        security_(std::move(security)),
        link_credentials_(
            LinkCredentials({options_.tls_cert_file, options_.tls_key_file, options_.tls_ca_file},
                            options_.tls_mutual)) {}

  ~ProcessHost() override {
    metrics_server_.reset();
    server_.reset();
    while (!components_.empty()) components_.pop_back();
  }

  const HostOptions& options() const override { return options_; }
  const Authenticator& authenticator() const override { return *security_.gate; }
  prometheus::Registry& metrics() override { return *registry_; }

  absl::StatusOr<ProviderMetadata> oidc_provider() const override {
    return security_.identities->provider();
  }

  const Certificates* certificates() const override {
    return options_.tls_cert_file.empty() ? nullptr : security_.certificates.get();
  }

  Link LinkTo(const std::string& address) override {
    if (address.empty()) {
      return {"this process", own_channel_future_, security_.root_token, &direct_calls_};
    }
    std::promise<std::shared_ptr<grpc::ChannelInterface>> channel;
    channel.set_value(Dial(address, link_credentials_));
    return {address, channel.get_future(), security_.root_token};
  }

  DirectCalls& direct_calls() override { return direct_calls_; }

  absl::Status CheckListenAddress(const std::string& flag,
                                  const std::string& address) const override {
    const absl::StatusOr<ListenAddress> parsed = ListenAddress::Parse(address);
    if (!parsed.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(flag, ": ", parsed.status().message()));
    }
    if (!parsed->IsLoopback() && certificates() == nullptr) {
      log::Warning("tokens will cross the network unencrypted; see --tls-cert-file",
                   {{"address", address}});
    }
    if (parsed->IsLoopback() || !options_.allow_anonymous ||
        options_.allow_anonymous_off_loopback) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(absl::StrCat(
        flag, ": with --allow-anonymous, anyone who reaches ", address,
        " can run commands here; listen on loopback, or add --allow-anonymous-off-loopback"));
  }

  absl::Status Add(absl::StatusOr<std::unique_ptr<Component>> component) override {
    RETURN_IF_ERROR(component.status());
    components_.push_back(*std::move(component));
    return absl::OkStatus();
  }

  absl::Status Serve() {
    RETURN_IF_ERROR(ServeMetrics());
    RETURN_IF_ERROR(ServeGrpc());
    FileDescriptor published;  // Outlasts the shutdown, so that clients can wait for it.
    const absl::Cleanup shut_down = [this] { ShutDown(); };
    for (const auto& component : components_) {
      RETURN_IF_ERROR(component->Start());
      endpoints_.addresses.merge(component->addresses());
    }
    CheckDisks();
    ASSIGN_OR_RETURN(published, PublishEndpoints(EndpointsPath(options_.data_dir, options_.program),
                                                 endpoints_));
    for (const auto& [protocol, address] : endpoints_.addresses) {
      log::Info("listening", {{"protocol", protocol}, {"address", address}});
    }
    log::Info("ready", {{"program", options_.program}, {"data_dir", options_.data_dir}});
    WaitForTheEnd();
    return absl::OkStatus();
  }

 private:
  absl::Status ServeMetrics() {
    if (options_.metrics_listen.empty()) return absl::OkStatus();
    absl::StatusOr<ListenAddress> address = ListenAddress::Parse(options_.metrics_listen);
    if (!address.ok()) return CheckListenAddress("--metrics-listen", options_.metrics_listen);
    const absl::StatusOr<FileDescriptor> listener = Listen(*address);
    if (!listener.ok()) return CannotListen("--metrics-listen", options_.metrics_listen);
    metrics_server_.emplace(*listener, certificates(), *registry_);
    endpoints_.addresses["metrics"] = address->ToString();
    return absl::OkStatus();
  }

  absl::Status ServeGrpc() {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
    builder.AddChannelArgument(GRPC_ARG_MAX_METADATA_SIZE, kMaxCallMetadataBytes);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    // With the default of 2, every burst of calls makes and ends threads.
    builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64);
    ListenAddress address;
    if (!options_.grpc_listen.empty()) {
      RETURN_IF_ERROR(CheckListenAddress("--grpc-listen", options_.grpc_listen));
      address = *ListenAddress::Parse(options_.grpc_listen);
      listener_credentials_ = certificates() == nullptr
                                  ? grpc::InsecureServerCredentials()
                                  : ListenerCredentials(*certificates(), options_.tls_mutual);
      builder.AddListeningPort(options_.grpc_listen, listener_credentials_, &address.port);
    }
    for (const auto& component : components_) {
      for (grpc::Service* service : component->services()) builder.RegisterService(service);
      component->AddQueues(builder);
    }
    auto rpc_metrics = std::make_unique<RpcMetrics>(*registry_);
    rpc_metrics_ = rpc_metrics.get();
    std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> factories;
    factories.push_back(security_.gate->MakeInterceptors());
    factories.push_back(std::move(rpc_metrics));
    builder.experimental().SetInterceptorCreators(std::move(factories));

    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return CannotListen("--grpc-listen", options_.grpc_listen);
    if (!options_.grpc_listen.empty()) endpoints_.addresses["grpc"] = address.ToString();
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
    own_channel_.set_value(server_->InProcessChannel(arguments));
    return absl::OkStatus();
  }

  static absl::Status CannotListen(absl::string_view flag, absl::string_view address) {
    return absl::UnavailableError(absl::StrCat(flag, ": cannot listen on ", address,
                                               "; it is in use, or not this machine's"));
  }

  void WaitForTheEnd() {
    const sigset_t signals = StopSignals();
    const bool may_idle = options_.idle_exit > absl::ZeroDuration();
    const timespec interval = absl::ToTimespec(
        may_idle ? std::min(options_.idle_exit / 4, kRefreshPause) : kRefreshPause);
    absl::Time last_busy = absl::Now();
    while (sigtimedwait(&signals, nullptr, &interval) < 0) {
      KeepCallbackThreadsAwake(own_channel_future_.get());
      security_.Refresh();
      CheckDisks();
      if (std::ranges::any_of(components_, &Component::busy)) last_busy = absl::Now();
      if (may_idle &&
          std::min(absl::Now() - last_busy, rpc_metrics_->IdleFor()) >= options_.idle_exit) {
        log::Info("stopping, after being idle",
                  {{"for", absl::FormatDuration(options_.idle_exit)}});
        return;
      }
    }
    log::Info("stopping, on a signal");
  }

  void CheckDisks() {
    const bool low = std::ranges::any_of(components_, &Component::disk_is_low);
    if (low != (disk_low_.Value() > 0)) {
      low ? log::Error("a disk is full; logs are lost until there is room")
          : log::Info("the disk has room again");
    }
    disk_low_.Set(low ? 1 : 0);
    server_->GetHealthCheckService()->SetServingStatus(kDiskHealth, !low);
  }

  void ShutDown() {
    // A thread may be stuck on a mount that hangs. All that must last is stored already.
    std::thread([] {
      absl::SleepFor(kLongestShutdown);
      log::Error("some threads have not ended; exiting all the same");
      std::_Exit(1);
    }).detach();
    server_->GetHealthCheckService()->Shutdown();
    for (size_t left = components_.size(); left > 0; --left) components_[left - 1]->Stop();
    server_->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
    for (const auto& component : components_) component->DrainQueues();
  }

  const HostOptions options_;
  const std::shared_ptr<prometheus::Registry> registry_;
  prometheus::Gauge& disk_low_ = prometheus::BuildGauge()
                                     .Name("slipway_disk_full")
                                     .Help("1 while a disk of the store or the logs lacks room.")
                                     .Register(*registry_)
                                     .Add({});
  Security security_;
  const std::shared_ptr<grpc::ChannelCredentials> link_credentials_;
  std::shared_ptr<grpc::ServerCredentials> listener_credentials_;
  std::promise<std::shared_ptr<grpc::ChannelInterface>> own_channel_;
  const std::shared_future<std::shared_ptr<grpc::ChannelInterface>> own_channel_future_ =
      own_channel_.get_future();
  DirectCalls direct_calls_;
  std::vector<std::unique_ptr<Component>> components_;
  std::optional<MetricsServer> metrics_server_;
  std::unique_ptr<grpc::Server> server_;
  RpcMetrics* rpc_metrics_ = nullptr;  // Owned by the server.
  Endpoints endpoints_{.pid = getpid()};
};

absl::Status Run(HostOptions options, const std::function<absl::Status(Host&)>& assemble) {
  RETURN_IF_ERROR(log::Configure(options.log_level, options.log_format));
  RETURN_IF_ERROR(MakeDirectories(options.data_dir));
  options.data_dir = std::filesystem::canonical(options.data_dir);
  const auto registry = std::make_shared<prometheus::Registry>();
  ASSIGN_OR_RETURN(Security security, Security::Load(options, *registry));
  ProcessHost host(std::move(options), registry, std::move(security));
  RETURN_IF_ERROR(assemble(host));
  return host.Serve();
}

}  // namespace

int RunHost(HostOptions options, const std::function<absl::Status(Host&)>& assemble) {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  gpr_set_log_function(LogFromGrpc);
  // Debian builds Abseil with this debugging aid on, which taxes every lock inside gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  const absl::Status status = Run(std::move(options), assemble);
  if (!status.ok()) log::Error("cannot serve", {{"error", status}});
  return status.ok() ? 0 : 1;
}

}  // namespace slipway

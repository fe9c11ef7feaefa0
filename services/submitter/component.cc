#include "services/submitter/component.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/disk.h"
#include "common/base/host_claim.h"
#include "common/base/retention.h"
#include "common/base/status_macros.h"
#include "common/spec/quantity.h"
#include "services/submitter/api/inspection_source.h"
#include "services/submitter/api/metrics_source.h"
#include "services/submitter/api/service.h"
#include "services/submitter/api/sources.h"
#include "services/submitter/backends/registry.h"
#include "services/submitter/core/submitter.h"
#include "services/submitter/provisioning/provisioner.h"

namespace slipway::submitter {
namespace {

using TargetConfigPtr = std::shared_ptr<const provisioning::TargetConfig>;

class SubmitterComponent : public Component {
 public:
  SubmitterComponent(const Authenticator& authenticator, std::optional<HostClaim> claim,
                     std::unique_ptr<Submitter> submitter, const TargetConfigPtr& config,
                     std::shared_ptr<provisioning::Snapshots> snapshots,
                     std::shared_ptr<CurveReader> curves)
      : claim_(std::move(claim)),
        submitter_(std::move(submitter)),
        services_{MakeService(authenticator, *submitter_),
                  MakeMetricsSource(authenticator, std::move(curves)),
                  MakeInspectionSource(authenticator, *submitter_),
                  provisioning::MakeOutputSource(authenticator, config),
                  provisioning::MakeSnapshotSink(authenticator, std::move(snapshots)),
                  provisioning::MakeTargetSource(authenticator, config)} {}

  std::vector<grpc::Service*> services() override {
    std::vector<grpc::Service*> services;
    services.reserve(services_.size());
    for (const auto& service : services_) services.push_back(service.get());
    return services;
  }
  void Stop() override { submitter_->Close(); }
  bool busy() const override { return submitter_->core().busy(); }
  bool disk_is_low() const override { return DiskSpace::Of(submitter_->directory()).IsLow(); }

 private:
  // First, so that it outlasts the ledger. In slipwayd it outlasts the store too.
  const std::optional<HostClaim> claim_;
  const std::unique_ptr<Submitter> submitter_;
  const std::vector<std::shared_ptr<grpc::Service>> services_;
};

absl::StatusOr<int64_t> ParseLogSize(const std::string& text) {
  absl::StatusOr<int64_t> bytes = ParseQuantity(text);
  if (bytes.ok() && *bytes >= LogWriter::kSmallestCap) return bytes;
  return absl::InvalidArgumentError(
      absl::StrCat("--max-log-size: \"", text, "\" ",
                   bytes.ok() ? "is less than " + FormatBytes(LogWriter::kSmallestCap)
                              : std::string(bytes.status().message())));
}

}  // namespace

void Options::AddTo(Flags& flags) {
  backend.AddTo(flags);
  provisioning.AddTo(flags);
  flags.Add("finish-grace", finish_grace,
            "How long an Evaluator may go on once the rest of its job has succeeded, unless the "
            "spec says");
  flags.Add("max-log-size", max_log_size,
            "The most that is kept of each replica's log; its start and its end stay");
  flags.Add("keep-logs", keep_logs,
            "How long logs and curves are kept once a job has ended: 12h, 30d or forever");
  flags.Add("accept-installation", accept_installation,
            "Serve this experiment store, although the jobs so far were another's");
}

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options) {
  Submitter::Settings settings{.directory = host.options().data_dir + "/submitter",
                               .finish_grace = options.finish_grace,
                               .accepted_installation = options.accept_installation};
  ASSIGN_OR_RETURN(settings.max_log_bytes, ParseLogSize(options.max_log_size));
  ASSIGN_OR_RETURN(settings.keep_logs, ParseRetention("--keep-logs", options.keep_logs));
  ASSIGN_OR_RETURN(MadeBackend made, CreateBackend(options.backend));
  std::optional<HostClaim> claim;
  if (made.capabilities.shares_data_directory) {
    ASSIGN_OR_RETURN(HostClaim taken, HostClaim::Take(host.options().data_dir));
    claim.emplace(std::move(taken));
  } else {
    RETURN_IF_ERROR(HostClaim::RequireNoOtherHost(host.options().data_dir));
  }
  provisioning::Options provisioning = options.provisioning;
  provisioning.private_paths = host.options().PrivatePaths();
  ASSIGN_OR_RETURN(const TargetConfigPtr config,
                   provisioning::TargetConfig::Load(options.backend.name, made.capabilities,
                                                    provisioning, settings.backend_directory()));
  const auto snapshots = std::make_shared<provisioning::Snapshots>(config);
  const auto curves = std::make_shared<CurveReader>(settings.logs(), config);
  settings.read_curves = [curves](const Job& job) { return curves->ReadAll(job); };
  auto backend = provisioning::Provision(std::move(made.backend), config, snapshots);
  ASSIGN_OR_RETURN(auto submitter, Submitter::Create(settings, std::move(backend), host.metrics()));
  OfferDirectCalls(*submitter, host.direct_calls());
  return std::make_unique<SubmitterComponent>(host.authenticator(), std::move(claim),
                                              std::move(submitter), config, snapshots, curves);
}

}  // namespace slipway::submitter

#include "services/experiment/component.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "services/experiment/api/event_log_service.h"
#include "services/experiment/api/experiment_service.h"
#include "services/experiment/api/identity_service.h"
#include "services/experiment/api/inspection_service.h"
#include "services/experiment/api/metrics_service.h"
#include "services/experiment/api/output_service.h"
#include "services/experiment/api/queue_services.h"
#include "services/experiment/api/secret_service.h"
#include "services/experiment/api/snapshot_service.h"
#include "services/experiment/api/sweep_service.h"
#include "services/experiment/api/template_services.h"
#include "services/experiment/api/webhook_service.h"
#include "services/experiment/key_file.h"
#include "services/experiment/reconciler/reconciler.h"
#include "services/experiment/store/sql/postgres_store.h"
#include "services/experiment/store/sql/sqlite_store.h"
#include "services/experiment/targets/remote_target.h"
#include "services/experiment/telemetry.h"

namespace slipway::experiment {
namespace {

absl::StatusOr<TargetLinks> LinkTargets(Host& host, const std::vector<std::string>& targets) {
  TargetLinks links;
  for (const std::string& target : targets) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(target, absl::MaxSplits('=', 1));
    if (parts.first.empty() || !absl::StrContains(target, '=')) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--target: \"", target, "\" must be NAME=ADDRESS, such as gpu=127.0.0.1:50053"));
    }
    Link link = host.LinkTo(parts.second);
    for (const auto& [name, other] : links) {
      if (name == parts.first || other.address == link.address) {
        return absl::InvalidArgumentError(absl::StrCat(
            "--target: \"", target, "\" repeats the name or address of target \"", name, "\""));
      }
    }
    links.emplace_back(parts.first, std::move(link));
  }
  if (links.empty()) return absl::InvalidArgumentError("--target: at least one is required");
  return links;
}

absl::StatusOr<std::unique_ptr<Store>> OpenStore(Host& host, const Options& options) {
  absl::string_view url = options.database;
  const bool is_postgres =
      absl::StartsWith(url, "postgresql://") || absl::StartsWith(url, "postgres://");
  // No other replica could drive the jobs of a submitter in this process.
  const bool alone = std::ranges::any_of(
      options.targets, [](const std::string& target) { return target.ends_with('='); });
  ASSIGN_OR_RETURN(const Keyring keyring,
                   LoadKeyring({options.key_file, host.options().data_dir, host.LinkTo("").token,
                                is_postgres && !alone}));
  if (url.empty()) return OpenSqliteStore(host.options().data_dir + "/experiment", keyring);
  if (is_postgres) return OpenPostgresStore(options.database, keyring, alone);
  if (absl::ConsumePrefix(&url, "sqlite://") && !url.empty()) {
    return OpenSqliteStore(std::string(url), keyring);
  }
  // The URL is not repeated: it may hold a password.
  return absl::InvalidArgumentError(
      "--database: write sqlite://DIRECTORY, or postgresql://USER@HOST:PORT/DATABASE");
}

class ExperimentComponent : public Component {
 public:
  ~ExperimentComponent() override {
    if (store_ != nullptr) store_->Close();
  }

  absl::Status Assemble(Host& host, const Options& options) {
    ASSIGN_OR_RETURN(const TargetLinks links, LinkTargets(host, options.targets));
    ASSIGN_OR_RETURN(const NamespaceLimits limits, options.limits.Parse());
    ASSIGN_OR_RETURN(const Pruner::Options retention, options.retention.Parse(host.metrics()));
    ASSIGN_OR_RETURN(const AllowedHosts hosts,
                     AllowedHosts::Parse(options.webhook_hosts, host.options().HasUsers()));
    ASSIGN_OR_RETURN(store_, OpenStore(host, options));
    ASSIGN_OR_RETURN(catalog_, store_->OpenCatalog());
    vault_ = std::make_unique<Vault>(*store_, *catalog_);
    elector_ = std::make_unique<LeaderElector>(*store_);
    elector_->Subscribe(AddLeaderGauge(host.metrics()));
    pruner_ = std::make_unique<Pruner>(*store_, retention);
    store_->AddFollower([this](const Totals& totals) { head_.Advance(totals.sequence); });
    write_gate_ = std::make_unique<WriteGate>(options.max_pending_writes, options.max_unfinished);
    store_->AddFollower([this](const Totals& totals) { write_gate_->Follow(totals); });
    AddTelemetry(*store_, host.metrics());
    std::map<std::string, Target*> targets;
    std::map<std::string, CapacityFeed*> feeds;
    std::vector<std::string> names;
    const auto archives = [this](const std::string& id) { return store_->GetSnapshot(id); };
    for (const auto& [name, link] : links) {
      targets[name] = targets_.emplace_back(std::make_unique<RemoteTarget>(link, archives)).get();
      feeds[name] = feeds_.emplace_back(std::make_unique<RemoteCapacityFeed>(link)).get();
      names.push_back(name);
    }
    scheduler_ = std::make_unique<Scheduler>(*store_, *elector_, feeds, host.metrics(),
                                             Scheduler::Options{limits});
    queues_ = std::make_unique<Queues>(*store_, *scheduler_, std::move(names));
    reconciler_ = std::make_unique<Reconciler>(
        *store_, *elector_, targets,
        Reconciler::Options{.limits = {options.max_preemptions},
                            .plan_of = std::bind_front(&Vault::WholePlanOf, vault_.get())});
    webhooks_ = std::make_unique<WebhookRegistry>(*catalog_, store_->keyring(), hosts);
    dispatcher_ =
        std::make_unique<WebhookDispatcher>(*store_, *webhooks_, *elector_, host.metrics());
    curves_ = std::make_unique<TargetCurves>(links);
    sweeps_ = std::make_unique<SweepController>(SweepPartsFor(limits), *elector_, host.metrics());
    RETURN_IF_ERROR(elector_->Contend());
    for (const std::string& target : options.targets) {
      if (target.ends_with('=')) own_target_ = target.substr(0, target.size() - 1);
    }
    checker_ = std::make_unique<SpecChecker>(host.LinkTo(options.validator), links);
    parts_ = std::make_unique<FormParts>(*catalog_, *checker_, links);
    experiments_ =
        std::make_unique<Experiments>(*store_, limits, *checker_, *curves_, *queues_,
                                      parts_->environments, parts_->forms, *vault_, *write_gate_);
    services_ = MakeTemplateServices(host.authenticator(), *parts_, *experiments_);
    std::ranges::move(MakeQueueServices(host.authenticator(), *queues_, parts_->targets, *store_),
                      std::back_inserter(services_));
    services_.push_back(MakeExperimentService(host.authenticator(), *experiments_, links));
    services_.push_back(MakeMetricsService(host.authenticator(), *experiments_, *curves_));
    services_.push_back(MakeSweepService(host.authenticator(), *store_, *experiments_, *sweeps_));
    services_.push_back(
        MakeInspectionService(host.authenticator(), *experiments_, links, host.metrics()));
    services_.push_back(MakeOutputService(host.authenticator(), *experiments_, links));
    services_.push_back(MakeSnapshotService(host.authenticator(), *store_));
    services_.push_back(MakeSecretService(host.authenticator(), *vault_));
    services_.push_back(
        MakeWebhookService(host.authenticator(), *store_, *webhooks_, *dispatcher_));
    services_.push_back(MakeIdentityService(host));
    services_.push_back(MakeEventLogService(host.authenticator(), *store_, head_));
    return absl::OkStatus();
  }

  std::vector<grpc::Service*> services() override {
    std::vector<grpc::Service*> services;
    services.reserve(services_.size());
    for (const auto& service : services_) services.push_back(service.get());
    return services;
  }

  absl::Status Start() override {
    if (!own_target_.empty()) {
      internal::v1::AttemptPlan plan;
      plan.set_installation_id(store_->installation_id());
      RETURN_IF_ERROR(checker_->Check(own_target_, plan, /*dry_run=*/false).status());
    }
    reconciler_->Start();
    scheduler_->Start();
    dispatcher_->Start();
    sweeps_->Start();
    pruner_->Start();
    return absl::OkStatus();
  }

  void Stop() override {
    sweeps_->Stop();
    scheduler_->Stop();
    reconciler_->Stop();
    dispatcher_->Stop();
    elector_->Withdraw();
    pruner_->Stop();
    head_.Close();
  }

  bool busy() const override {
    return scheduler_->busy() || reconciler_->busy() || sweeps_->busy();
  }
  bool disk_is_low() const override { return store_->disk_is_low(); }

 private:
  SweepParts SweepPartsFor(const NamespaceLimits& limits) {
    const auto read_curves = [this](const std::vector<const Record*>& records,
                                    const std::string& name) {
      return curves_->Read(records, {name}, /*latest_only=*/false);
    };
    const auto check_room = [this](const std::string& target, int count) {
      if (const absl::Status open = queues_->ChooseTarget(target).status(); !open.ok()) {
        return absl::FailedPreconditionError(open.message());
      }
      return write_gate_->RequireRoomFor(count);
    };
    return {*store_, limits, read_curves, check_room};
  }

  // The one whose submitter is in this process, if any.
  std::string own_target_;
  LogHead head_;
  std::unique_ptr<WriteGate> write_gate_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Catalog> catalog_;
  std::unique_ptr<Vault> vault_;
  std::unique_ptr<WebhookRegistry> webhooks_;
  std::unique_ptr<LeaderElector> elector_;
  std::unique_ptr<WebhookDispatcher> dispatcher_;
  std::vector<std::unique_ptr<CapacityFeed>> feeds_;
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<Queues> queues_;
  std::unique_ptr<Pruner> pruner_;
  std::vector<std::unique_ptr<Target>> targets_;
  std::unique_ptr<Reconciler> reconciler_;
  std::unique_ptr<TargetCurves> curves_;
  std::unique_ptr<SweepController> sweeps_;
  std::unique_ptr<SpecChecker> checker_;
  std::unique_ptr<FormParts> parts_;
  std::unique_ptr<Experiments> experiments_;
  std::vector<std::shared_ptr<grpc::Service>> services_;
};

}  // namespace

std::string Options::StoreDirectory() const {
  absl::string_view url = database;
  return absl::ConsumePrefix(&url, "sqlite://") ? std::string(url) : "";
}

void Options::AddTo(Flags& flags) {
  flags.Add("target", targets, "A submitter, as NAME=ADDRESS; repeat it for more");
  flags.Add("database", database,
            "The store: sqlite://DIRECTORY, by default DATA_DIR/experiment; or "
            "postgresql://USER@HOST:PORT/DATABASE, with the password in PGPASSWORD or PGPASSFILE");
  flags.Add("key-file", key_file,
            "The keys that encrypt secrets in the store, the present one first; by default "
            "DATA_DIR/key");
  flags.Add("webhook-host", webhook_hosts,
            "A host that webhooks may call: HOST, HOST:PORT, *.DOMAIN or *; may be repeated");
  flags.Add("max-preemptions", max_preemptions,
            "How often an experiment is retried free of charge after a preemption");
  flags.Add("max-pending-writes", max_pending_writes,
            "How many creates and updates may wait for the store; more are refused");
  flags.Add("max-unfinished", max_unfinished,
            "How many experiments may be unfinished, over all namespaces; more are refused");
  limits.AddTo(flags);
  retention.AddTo(flags);
}

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options) {
  if (options.max_preemptions < 0) {
    return absl::InvalidArgumentError("--max-preemptions: cannot be negative");
  }
  if (options.max_pending_writes < 1) {
    return absl::InvalidArgumentError("--max-pending-writes: must be at least 1");
  }
  if (options.max_unfinished < 1) {
    return absl::InvalidArgumentError("--max-unfinished: must be at least 1");
  }
  auto component = std::make_unique<ExperimentComponent>();
  RETURN_IF_ERROR(component->Assemble(host, options));
  return component;
}

}  // namespace slipway::experiment

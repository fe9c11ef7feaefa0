#include "services/submitter/backends/kubernetes/cluster_backend.h"

#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <sys/resource.h>

#include <future>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/auth/token_file.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/spec/amounts.h"
#include "services/submitter/backends/kubernetes/dry_run.h"
#include "services/submitter/backends/kubernetes/inspection.h"
#include "services/submitter/backends/kubernetes/node_tracker.h"
#include "services/submitter/backends/kubernetes/orphan_collector.h"
#include "services/submitter/backends/kubernetes/placeholders.h"
#include "services/submitter/backends/kubernetes/policy.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"
#include "services/submitter/backends/kubernetes/tracker.h"

namespace slipway::submitter::kubernetes {
namespace {

// Random, and kept for as long as the submitter's other state.
absl::StatusOr<std::string> LoadSubmitterId(const std::string& directory) {
  constexpr size_t kLength = 12;
  RETURN_IF_ERROR(MakeDirectories(directory));
  ASSIGN_OR_RETURN(const std::string id, ReadOrCreateToken(directory + "/submitter-id"));
  return id.substr(0, kLength);
}

// Each running replica keeps its log open, and the usual soft limit is 1,024 files.
void RaiseFileLimit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

ApiClient::Options ClientOptions(const Options& options, prometheus::Registry& metrics) {
  auto& requests =
      prometheus::BuildCounter()
          .Name("slipway_kubernetes_requests_total")
          .Help("Requests to the Kubernetes API server, as they end. Code 0: no answer")
          .Register(metrics);
  return {options.qps, options.burst, [&requests](const std::string& verb, int code) {
            requests.Add({{"verb", verb}, {"code", absl::StrCat(code)}}).Increment();
          }};
}

// What the admin says that the cluster has, if they do.
absl::StatusOr<std::optional<internal::v1::Capacity>> StatedCapacity(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const absl::StatusOr<Amounts> pool = Amounts::Parse(text == "unlimited" ? "" : text);
  if (!pool.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("--capacity: ", pool.status().message()));
  }
  internal::v1::Capacity capacity;
  capacity.set_pool(pool->ToString());
  capacity.set_has_outside_queues(true);
  return capacity;
}

// One in which the submitter may make pods anyway.
std::string PlaceholderNamespace(const Options& options, const std::set<std::string>& allowed,
                                 const std::string& own) {
  if (!options.placeholder_namespace.empty()) return options.placeholder_namespace;
  return allowed.contains("") || allowed.contains(own) ? own : *allowed.begin();
}

// Every call is handed to the loop's thread, where all state lives.
class ClusterBackend final : public Backend {
 public:
  ClusterBackend(const Workloads& workloads, Options options, PodSettings settings)
      : workloads_(workloads), options_(std::move(options)), settings_(std::move(settings)) {}

  // Placeholders that were left behind would keep an autoscaler's nodes for good.
  ~ClusterBackend() override {
    if (placeholders_) {
      const auto cleared = std::make_shared<std::promise<void>>();
      loop_.Post([this, cleared] { placeholders_->Clear([cleared] { cleared->set_value(); }); });
      cleared->get_future().wait_for(std::chrono::seconds(3));
    }
    loop_.Stop();
  }

  absl::Status Start(const BackendContext& context) override {
    ASSIGN_OR_RETURN(ClusterAccess access,
                     LoadClusterAccess(options_.kubeconfig, options_.context));
    for (const Material* material :
         {&access.authority, &access.token, &access.client_certificate, &access.client_key}) {
      RETURN_IF_ERROR(material->Read().status());
    }
    ASSIGN_OR_RETURN(policy_, Policy::Create(options_, access.default_namespace));
    ASSIGN_OR_RETURN(settings_.submitter_id, LoadSubmitterId(context.directory));
    ASSIGN_OR_RETURN(const auto stated, StatedCapacity(options_.capacity));
    const std::string space =
        PlaceholderNamespace(options_, policy_.namespaces(), access.default_namespace);
    RaiseFileLimit();
    client_.emplace(loop_, std::move(access), ClientOptions(options_, context.metrics));
    cluster_.emplace(Cluster{*client_, workloads_, settings_, context.sink, context.logs,
                             options_.gang_timeout});
    tracker_.emplace(*cluster_, policy_.namespaces());
    collector_.emplace(*cluster_, *tracker_);
    if (stated) {
      context.capacity.Publish(*stated);
    } else {
      placeholders_.emplace(*cluster_, space);
      loop_.Post([this, &cache = context.capacity] { nodes_.emplace(*cluster_, cache); });
    }
    loop_.Start();
    return absl::OkStatus();
  }

  absl::StatusOr<Findings> Check(const Job& job, bool dry_run) override {
    Findings findings{.violations = policy_.Check(job)};
    if (dry_run && findings.violations.empty()) {
      RETURN_IF_ERROR(DryRun(*client_, workloads_, job, settings_, findings));
    } else {
      workloads_.Check(job, settings_, findings);
    }
    return findings;
  }

  void ShowDemand(const internal::v1::ShowDemandRequest& demand) override {
    if (placeholders_) loop_.Post([this, demand] { placeholders_->Want(demand); });
  }

  ProbeAnswers Probe(const Job& job, const std::vector<v1::Replica>& replicas,
                     ProbeKind kind) override {
    return ProbePods(*client_, job, replicas, kind);
  }

  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job& job, const v1::Replica& replica,
                                                    const ExecCommand& command) override {
    return ExecInPod(*client_, job, replica, command);
  }

  void Launch(std::shared_ptr<const Job> job, History history) override {
    // The admin's settings may have changed since the experiment was accepted.
    std::optional<Failure> refusal;
    if (const Violations violations = policy_.Check(*job);
        !violations.empty() && history.memo.empty()) {
      refusal = {v1::REASON_REJECTED, Describe(violations[0])};
    }
    loop_.Post([this, job = std::move(job), history = std::move(history), refusal] {
      tracker_->Launch(job, history, refusal);
    });
  }

  void FinishResuming(const std::set<AttemptKey>& /*delayed*/) override {
    loop_.Post([this] { tracker_->StartWatching(); });
  }

  void Stop(const AttemptKey& key) override {
    loop_.Post([this, key] { tracker_->Stop(key); });
  }

  void Forget(const AttemptKey& key) override {
    loop_.Post([this, key] { tracker_->Forget(key); });
  }

  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids) override {
    loop_.Post([this, installation_id, experiment_ids] {
      collector_->Collect(installation_id, experiment_ids);
    });
  }

 private:
  const Workloads& workloads_;
  const Options options_;
  PodSettings settings_;
  Policy policy_;

  EventLoop loop_;
  // Set by Start. Each uses those before it.
  std::optional<ApiClient> client_;
  std::optional<Cluster> cluster_;
  std::optional<Tracker> tracker_;
  std::optional<OrphanCollector> collector_;
  // Unless the admin has stated the capacity.
  std::optional<NodeTracker> nodes_;
  std::optional<Placeholders> placeholders_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> CreateBackend(const Workloads& workloads,
                                                       const Options& options,
                                                       const BackendSettings& settings) {
  if (!(options.qps > 0) || options.burst < 1) {
    return absl::InvalidArgumentError("--kube-qps must be above 0, and --kube-burst at least 1");
  }
  ASSIGN_OR_RETURN(Json patch, ParsePodPatch(options.pod_patch));
  PodSettings pods{settings, std::make_shared<const Json>(std::move(patch))};
  if (!options.git_image.empty()) pods.git_image = options.git_image;
  ASSIGN_OR_RETURN(pods.gang_scheduler,
                   GangScheduler::Named(options.gang_scheduler, options.scheduler_name));
  return std::make_unique<ClusterBackend>(workloads, options, std::move(pods));
}

}  // namespace slipway::submitter::kubernetes

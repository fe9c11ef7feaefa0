#pragma once

#include <memory>
#include <string>
#include <tuple>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "services/submitter/backends/kubernetes/cluster_backend.h"
#include "services/submitter/backends/kubernetes/kubeflow/training_jobs.h"
#include "services/submitter/backends/kubernetes/preview.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/job_sets.h"
#include "services/submitter/backends/local/local_backend.h"
#include "services/submitter/backends/local/wiring.h"
#include "services/submitter/backends/options.h"
#include "services/submitter/backends/slurm/script.h"
#include "services/submitter/backends/slurm/slurm_backend.h"

// The one list of backends. It is a list of types, and not of function pointers, so that a program
// links only what it calls: the CLI shows previews, and would start slower with libcurl.
namespace slipway::submitter {

using BackendOr = absl::StatusOr<std::unique_ptr<Backend>>;

struct LocalType {
  static constexpr char kName[] = "local";
  static constexpr Capabilities kCapabilities = {};
  static BackendOr Create(const BackendOptions& options) {
    return local::CreateBackend(options.settings, options.local);
  }
  static absl::StatusOr<Preview> Show(const Job& job, const BackendOptions& /*options*/) {
    return local::PreviewProcesses(job);
  }
};

// A backend on Kubernetes, whose objects `GetWorkloads` makes.
template <const kubernetes::Workloads& (*GetWorkloads)()>
struct ClusterType {
  static constexpr Capabilities kCapabilities = {.mounts_volumes = true, .isolates_tenants = true};
  static BackendOr Create(const BackendOptions& options) {
    return kubernetes::CreateBackend(GetWorkloads(), options.kubernetes, options.settings);
  }
  static absl::StatusOr<Preview> Show(const Job& job, const BackendOptions& options) {
    return kubernetes::PreviewObjects(GetWorkloads(), job, options.kubernetes.pod_patch);
  }
};

struct KubernetesType : ClusterType<kubernetes::IndexedJobs> {
  static constexpr char kName[] = "kubernetes";
};

struct KubeflowType : ClusterType<kubeflow::TrainingJobs> {
  static constexpr char kName[] = "kubeflow";
};

struct JobSetType : ClusterType<kubernetes::JobSets> {
  static constexpr char kName[] = "jobset";
};

struct SlurmType {
  static constexpr char kName[] = "slurm";
  static constexpr Capabilities kCapabilities = {.shares_data_directory = true};
  static BackendOr Create(const BackendOptions& options) {
    return slurm::CreateBackend(options.settings, options.slurm);
  }
  static absl::StatusOr<Preview> Show(const Job& job, const BackendOptions& options) {
    return slurm::PreviewScript(job, options.settings, options.slurm);
  }
};

using BackendTypes = std::tuple<LocalType, KubernetesType, KubeflowType, JobSetType, SlurmType>;

// "local, kubernetes, ...".
inline std::string ListBackends() {
  return std::apply(
      [](auto... type) { return absl::StrJoin({absl::string_view(type.kName)...}, ", "); },
      BackendTypes());
}

// Returns what `use` does for the type that is called `name`.
template <typename Use>
auto WithBackendType(const std::string& name, Use use) {
  decltype(use(LocalType())) result = absl::InvalidArgumentError(
      absl::StrCat("--backend: there is no \"", name, "\"; choose from ", ListBackends()));
  const auto try_one = [&](auto type) {
    if (name == type.kName) result = use(type);
  };
  std::apply([&](auto... type) { (try_one(type), ...); }, BackendTypes());
  return result;
}

struct MadeBackend {
  // Not yet started.
  std::unique_ptr<Backend> backend;
  Capabilities capabilities;
};

// The backend that `options.name` names.
absl::StatusOr<MadeBackend> CreateBackend(const BackendOptions& options);

}  // namespace slipway::submitter

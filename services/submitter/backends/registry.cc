#include "services/submitter/backends/registry.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "services/submitter/backends/kubernetes/cluster_backend.h"
#include "services/submitter/backends/kubernetes/kubeflow/training_jobs.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/local/local_backend.h"

namespace slipway::submitter {
namespace {

constexpr char kNames[] = "local, kubernetes, kubeflow";

}  // namespace

void BackendOptions::AddTo(Flags& flags) {
  flags.Add("backend", name, absl::StrCat("Where jobs run: ", kNames));
  flags.Add("memory-limit-factor", settings.memory_limit_factor,
            "A replica's memory limit is its request times this");
  flags.Add("stop-grace", settings.stop_grace, "How long a replica has from SIGTERM to SIGKILL");
  provisioning.AddTo(flags);
  local.AddTo(flags);
  kubernetes.AddTo(flags);
}

absl::StatusOr<std::unique_ptr<Backend>> CreateBackend(const BackendOptions& options) {
  const double factor = options.settings.memory_limit_factor;
  if (std::isnan(factor) || factor < 1 || factor > 1000) {
    return absl::InvalidArgumentError("--memory-limit-factor: must be from 1 to 1000");
  }
  if (options.name == "local") return local::CreateBackend(options.settings, options.local);
  if (options.name == "kubernetes") {
    return kubernetes::CreateBackend(kubernetes::IndexedJobs(), options.kubernetes,
                                     options.settings);
  }
  if (options.name == "kubeflow") {
    return kubernetes::CreateBackend(kubeflow::TrainingJobs(), options.kubernetes,
                                     options.settings);
  }
  return absl::InvalidArgumentError(
      absl::StrCat("--backend: there is no \"", options.name, "\"; choose from ", kNames));
}

}  // namespace slipway::submitter

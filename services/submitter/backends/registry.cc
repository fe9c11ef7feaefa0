#include "services/submitter/backends/registry.h"

#include <cmath>

#include "common/base/status_macros.h"
#include "common/server/flags.h"

namespace slipway::submitter {

void BackendOptions::AddTo(Flags& flags) {
  flags.Add("backend", name, absl::StrCat("Where jobs run: ", ListBackends()));
  flags.Add("memory-limit-factor", settings.memory_limit_factor,
            "A replica's memory limit is its request times this");
  flags.Add("stop-grace", settings.stop_grace, "How long a replica has from SIGTERM to SIGKILL");
  local.AddTo(flags);
  kubernetes.AddTo(flags);
  slurm.AddTo(flags);
}

absl::StatusOr<MadeBackend> CreateBackend(const BackendOptions& options) {
  const double factor = options.settings.memory_limit_factor;
  if (std::isnan(factor) || factor < 1 || factor > 1000) {
    return absl::InvalidArgumentError("--memory-limit-factor: must be from 1 to 1000");
  }
  return WithBackendType(options.name, [&options](auto type) -> absl::StatusOr<MadeBackend> {
    ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, type.Create(options));
    return MadeBackend{std::move(backend), type.kCapabilities};
  });
}

}  // namespace slipway::submitter

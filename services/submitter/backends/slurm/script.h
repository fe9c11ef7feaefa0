#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "services/submitter/backends/slurm/request.h"

namespace slipway::submitter::slurm {

struct ScriptTerms {
  std::optional<int64_t> minutes;
  std::vector<std::string> excluded_nodes;
};

// The batch script of a job that CheckJob has passed. Of the spec it holds only numbers and the
// names in `slurm`: the rest reaches the nodes in the files of task/run_directory.h.
std::string BatchScript(const Job& job, const Site& site, const ScriptTerms& terms);

// The script that a target with these options would submit, with made-up paths.
Preview PreviewScript(const Job& job, const BackendSettings& settings, const Options& options);

}  // namespace slipway::submitter::slurm

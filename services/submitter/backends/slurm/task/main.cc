#include <cstdio>

#include "absl/strings/str_cat.h"
#include "services/submitter/backends/slurm/task/batch_steps.h"
#include "services/submitter/backends/slurm/task/replica_task.h"

int main(int argc, char** argv) {
  namespace slurm = slipway::submitter::slurm;
  const absl::string_view step = argc == 3 ? argv[1] : "";
  const auto act = step == "begin"    ? slurm::BeginBatch
                   : step == "run"    ? slurm::RunReplicaTask
                   : step == "again"  ? slurm::AllowAnotherSrun
                   : step == "finish" ? slurm::FinishBatch
                                      : nullptr;
  if (act == nullptr) {
    std::fputs("slipway-slurm-task runs within a Slurm job; only Slipway's scripts start it\n",
               stderr);
    return 2;
  }
  const absl::Status status = act(slurm::RunDirectory(argv[2]));
  if (status.message().empty()) return status.ok() ? 0 : 1;
  std::fputs(absl::StrCat("slipway: ", status.message(), "\n").c_str(), stderr);
  return 1;
}

#include "services/submitter/backends/slurm/task/probe_exchange.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "services/submitter/supervisor/probes.h"

namespace slipway::submitter::slurm {

// In both files the id comes last, and shows that the rest is whole.
absl::Status RequestProbe(const RunDirectory& run, const std::string& id, ProbeKind kind,
                          const std::vector<int>& ranks) {
  Fields fields;
  for (const int rank : ranks) fields.Add("rank", rank);
  return PutFile(run.ProbePath(), fields.Add("kind", static_cast<int>(kind)).Add("id", id).bytes());
}

std::optional<std::string> ReadProbeAnswer(const RunDirectory& run, const std::string& id,
                                           int rank) {
  const Fields fields(ReadFile(run.AnswerPath(rank)).value_or(""));
  return fields.Text("id") == id ? std::optional(fields.Text("answer")) : std::nullopt;
}

void ProbeResponder::Finish() {
  if (child_ > 0) waitpid(child_, nullptr, 0);
  child_ = 0;
}

void ProbeResponder::AnswerIfAsked(pid_t supervisor) {
  if (child_ > 0 && waitpid(child_, nullptr, WNOHANG) == 0) return;
  child_ = 0;
  const Fields request(ReadFile(run_.ProbePath()).value_or(""));
  const std::string id = request.Text("id");
  if (id.empty() || id == answered_) return;
  answered_ = id;
  if (std::ranges::count(request.All("rank"), absl::StrCat(rank_)) == 0) return;
  child_ = fork();
  if (child_ != 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const ProbedReplica replica{
      supervisor, absl::StrSplit(absl::NullSafeStringView(std::getenv("CUDA_VISIBLE_DEVICES")), ',',
                                 absl::SkipEmpty())};
  const std::string answer =
      ProbeReplicas(static_cast<ProbeKind>(request.Number("kind")), {replica}).front();
  _exit(PutFile(run_.AnswerPath(rank_), Fields().Add("answer", answer).Add("id", id).bytes()).ok()
            ? 0
            : 1);
}

}  // namespace slipway::submitter::slurm

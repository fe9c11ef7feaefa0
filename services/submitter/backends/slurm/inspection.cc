#include "services/submitter/backends/slurm/inspection.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/backoff.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/backends/slurm/orders.h"
#include "services/submitter/backends/slurm/task/probe_exchange.h"
#include "services/submitter/supervisor/exec_client.h"

namespace slipway::submitter::slurm {
namespace {

constexpr absl::Duration kAnswerPatience = absl::Seconds(15);

absl::Status NoLongerRuns() { return absl::FailedPreconditionError("it is not running"); }

bool StillRuns(const RunDirectory& run, int rank) {
  const absl::StatusOr<TaskJournal> task = run.ReadTask(rank);
  return task.ok() && task->supervised.command != 0 && !task->supervised.done;
}

ProbeAnswers Exchange(const RunDirectory& run, const std::vector<int>& ranks, ProbeKind kind) {
  const std::string id = RandomName(12);
  const absl::Status asked = RequestProbe(run, id, kind, ranks);
  ProbeAnswers answers(ranks.size(), asked.ok()
                                         ? absl::DeadlineExceededError("its node did not answer")
                                     : absl::IsNotFound(asked) ? NoLongerRuns()
                                                               : asked);
  std::vector<size_t> awaited(asked.ok() ? ranks.size() : 0);
  std::iota(awaited.begin(), awaited.end(), 0);
  Backoff backoff({.first = absl::Milliseconds(50), .longest = absl::Milliseconds(200)});
  for (const absl::Time end = absl::Now() + kAnswerPatience;
       !awaited.empty() && absl::Now() < end;) {
    absl::SleepFor(backoff.Next());
    std::erase_if(awaited, [&](size_t place) {
      const bool runs = StillRuns(run, ranks[place]);
      std::optional<std::string> answer = ReadProbeAnswer(run, id, ranks[place]);
      if (!runs) answers[place] = NoLongerRuns();
      if (answer) answers[place] = *answer;
      return answer || !runs;
    });
  }
  return answers;
}

}  // namespace

ProbeAnswers Inspector::Probe(const Job& job, const std::vector<v1::Replica>& replicas,
                              ProbeKind kind) {
  std::vector<int> ranks;
  ranks.reserve(replicas.size());
  for (const v1::Replica& one : replicas)
    ranks.push_back(job.group.RankOf(one.role(), one.index()));
  MutexLock lock(mutex_);
  while (!busy_.insert(job.key()).second) freed_.wait(lock);
  lock.unlock();
  ProbeAnswers answers = Exchange(RunDirectory(site_.RunPath(job.key())), ranks, kind);
  lock.lock();
  busy_.erase(job.key());
  freed_.notify_all();
  return answers;
}

absl::StatusOr<std::unique_ptr<ExecSession>> Inspector::Exec(const Job& job,
                                                             const v1::Replica& replica,
                                                             ExecCommand command) const {
  const RunDirectory run(site_.RunPath(job.key()));
  const int rank = job.group.RankOf(replica.role(), replica.index());
  if (!StillRuns(run, rank)) return NoLongerRuns();
  const Role& role = *std::ranges::find(job.group.roles, replica.role(), &Role::name);
  if (!site_.ImageOf(role).empty()) {
    if (site_.runtime == ContainerRuntime::kPyxis) {
      return absl::FailedPreconditionError("exec cannot enter a container that pyxis has started");
    }
    const std::vector<std::string> prefix = ApptainerCommand(job, role, site_, false);
    command.argv.insert(command.argv.begin(), prefix.begin(), prefix.end());
  }
  ASSIGN_OR_RETURN(const Manifest manifest, run.ReadManifest());
  ASSIGN_OR_RETURN(const std::optional<Claim> claim, run.ReadClaim());
  ASSIGN_OR_RETURN(const TaskJournal task, run.ReadTask(rank));
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(run.InstructionsPath(rank)));
  ASSIGN_OR_RETURN(Instructions instructions, Instructions::Decode(std::move(bytes)));
  if (!claim) return NoLongerRuns();

  // Without --unbuffered, Slurm would hold back output until a line feed comes.
  std::vector<std::string> srun = {"srun",       "--jobid=" + claim->job_id,
                                   "--overlap",  "--nodelist=" + task.node,
                                   "--nodes=1",  "--ntasks=1",
                                   "--mpi=none", "--job-name=exec",
                                   "--chdir=/",  "--unbuffered",
                                   "--quiet"};
  if (manifest.components.back() > 0) {
    const auto place = std::ranges::find(manifest.ranks, rank) - manifest.ranks.begin();
    srun.push_back(absl::StrCat("--het-group=", manifest.components[place]));
  }
  srun.push_back(absl::StrCat(manifest.programs, "/", kSupervisorProgram));
  client_.Count("srun");
  return StartExec(std::move(srun), Client::Environment(), std::move(instructions),
                   task.supervised.supervisor, command);
}

}  // namespace slipway::submitter::slurm

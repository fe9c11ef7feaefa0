#include "services/submitter/backends/local/inspection.h"

#include <utility>

#include "common/base/status_macros.h"
#include "services/submitter/supervisor/exec_client.h"

namespace slipway::submitter::local {
namespace {

absl::Status NotRunning() { return absl::FailedPreconditionError("it is not running"); }

bool Runs(const std::vector<ProbedReplica>& all, size_t rank) {
  return rank < all.size() && all[rank].supervisor != 0;
}

}  // namespace

ProbeAnswers ProbeProcesses(EventLoop& loop, const Executor& executor, const Job& job,
                            const std::vector<v1::Replica>& replicas, ProbeKind kind) {
  const std::vector<ProbedReplica> all = loop.Call([&] { return executor.ReplicasOf(job.key()); });
  std::vector<ProbedReplica> running;
  std::vector<size_t> places;
  for (size_t place = 0; place < replicas.size(); ++place) {
    const size_t rank = job.group.RankOf(replicas[place].role(), replicas[place].index());
    if (!Runs(all, rank)) continue;
    running.push_back(all[rank]);
    places.push_back(place);
  }
  ProbeAnswers answers(replicas.size(), NotRunning());
  for (auto place = places.begin(); std::string & answer : ProbeReplicas(kind, running)) {
    answers[*place++] = std::move(answer);
  }
  return answers;
}

absl::StatusOr<std::unique_ptr<ExecSession>> ExecBeside(EventLoop& loop, const Executor& executor,
                                                        const Job& job, const v1::Replica& replica,
                                                        const ExecCommand& command) {
  const size_t rank = job.group.RankOf(replica.role(), replica.index());
  pid_t supervisor = 0;
  const auto find = [&]() -> absl::StatusOr<Instructions> {
    const std::vector<ProbedReplica> all = executor.ReplicasOf(job.key());
    if (!Runs(all, rank)) return NotRunning();
    supervisor = all[rank].supervisor;
    return executor.InstructionsOf(job.key(), rank);
  };
  ASSIGN_OR_RETURN(Instructions instructions, loop.Call(find));
  return StartExec({executor.supervisor_program()}, {}, std::move(instructions), supervisor,
                   command);
}

}  // namespace slipway::submitter::local

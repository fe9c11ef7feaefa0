#include "services/submitter/core/diagnosis.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/text.h"
#include "services/submitter/core/log_tail.h"
#include "services/submitter/core/stacks.h"

namespace slipway::submitter {
namespace {

constexpr size_t kMaxProbeErrorBytes = 500;

std::vector<ProbedStacks> ProbeStacks(Backend& backend, const RunningAttempt& attempt,
                                      ProbeKind kind) {
  const ProbeAnswers answers = backend.Probe(*attempt.job, attempt.replicas, kind);
  std::vector<ProbedStacks> all;
  for (const absl::StatusOr<std::string>& answer : answers) {
    all.push_back({attempt.replicas[all.size()], ReadProbedProcesses(answer.value_or("")),
                   Abridge(answer.status().message(), kMaxProbeErrorBytes)});
  }
  return all;
}

// Waits until the log has the stacks of so many processes, and no more lines come.
std::vector<std::vector<Frames>> AwaitAbortedStacks(const LogStore& logs, const Job& job,
                                                    const v1::Replica& replica, size_t count,
                                                    absl::Time deadline) {
  constexpr int kLinesToRead = 5000;
  std::vector<std::string> before;
  while (true) {
    std::vector<std::string> lines;
    for (TailLine& line : MaskedTail(logs, job, replica, kLinesToRead)) {
      lines.push_back(std::move(line.text));
    }
    std::vector<std::vector<Frames>> stacks = ReadAbortedStacks(lines);
    if ((stacks.size() >= count && lines == before) || absl::Now() >= deadline) {
      if (stacks.size() > count)
        stacks.erase(stacks.begin(), stacks.end() - static_cast<int>(count));
      return stacks;
    }
    before = std::move(lines);
    absl::SleepFor(absl::Milliseconds(200));
  }
}

// Gives the frozen processes among `all` their stacks, which ends them.
void AbortFrozen(Backend& backend, const LogStore& logs, const RunningAttempt& attempt,
                 std::vector<ProbedStacks>& all) {
  const std::vector<ProbedStacks> aborted = ProbeStacks(backend, attempt, ProbeKind::kAbortFrozen);
  const absl::Time deadline = absl::Now() + 3 * kDumpPatience;
  for (size_t place = 0; place < all.size(); ++place) {
    const std::vector<ProbedProcess>& order = aborted[place].processes;
    if (order.empty()) continue;
    auto stacks =
        AwaitAbortedStacks(logs, *attempt.job, all[place].replica, order.size(), deadline);
    for (size_t at = 0; at < stacks.size(); ++at) {
      const auto process =
          std::ranges::find(all[place].processes, order[at].pid, &ProbedProcess::pid);
      if (process != all[place].processes.end()) process->threads = std::move(stacks[at]);
    }
  }
}

}  // namespace

RunningAttempt::RunningAttempt(const Attempt& attempt) : job(attempt.job()) {
  for (const v1::Replica& replica : attempt.progress().replicas) {
    if (replica.state() == v1::REPLICA_STATE_RUNNING) replicas.push_back(replica);
  }
}

v1::ResourceUseReport MeasureUse(Backend& backend, const RunningAttempt& attempt, ProbeKind kind) {
  v1::ResourceUseReport report;
  for (const auto& answer : backend.Probe(*attempt.job, attempt.replicas, kind)) {
    const v1::Replica& replica = attempt.replicas[report.replicas_size()];
    v1::ReplicaUse& row = *report.add_replicas();
    row.set_role(replica.role());
    row.set_index(replica.index());
    if (answer.ok()) *row.mutable_use() = ReadResourceUse(*answer);
    row.set_error(Abridge(answer.status().message(), kMaxProbeErrorBytes));
  }
  return report;
}

v1::StackReport CollectStacks(Backend& backend, const RunningAttempt& attempt) {
  constexpr size_t kMaxBytes = 1 << 20;
  return FoldStacks(attempt.job->group, ProbeStacks(backend, attempt, ProbeKind::kStacks),
                    kMaxBytes)
      .report;
}

StallDiagnosis DiagnoseStall(Backend& backend, const LogStore& logs,
                             const RunningAttempt& attempt) {
  constexpr size_t kMaxBytes = 32 << 10;
  constexpr int kLastLines = 20;
  if (attempt.replicas.empty()) return {};
  std::vector<ProbedStacks> all = ProbeStacks(backend, attempt, ProbeKind::kStacksOrFreeze);
  // Before an abort adds to them.
  std::vector<std::vector<TailLine>> tails;
  bool any_frozen = false;
  for (const ProbedStacks& probed : all) {
    tails.push_back(MaskedTail(logs, *attempt.job, probed.replica, kLastLines));
    any_frozen |= std::ranges::count(probed.processes, "frozen", &ProbedProcess::state) > 0;
  }
  if (any_frozen) AbortFrozen(backend, logs, attempt, all);

  FoldedStacks folded = FoldStacks(attempt.job->group, all, kMaxBytes);
  StallDiagnosis diagnosis{.summary = folded.report.summary()};
  const auto failed = std::ranges::find_if(all, [](const auto& one) { return !one.error.empty(); });
  if (folded.report.stacks().empty() && failed != all.end()) {
    diagnosis.summary = "its stacks could not be read: " + failed->error;
  } else if (folded.report.stacks().empty() && !folded.report.warnings().empty() &&
             std::ranges::any_of(all, [](const auto& one) { return !one.processes.empty(); })) {
    diagnosis.summary = "its stacks could not be read: " + folded.report.warnings(0);
  }
  const size_t place = folded.suspect.value_or(0);
  diagnosis.cause.set_role(all[place].replica.role());
  diagnosis.cause.set_index(all[place].replica.index());
  for (TailLine& line : tails[place]) diagnosis.cause.add_last_log_lines(std::move(line.text));
  diagnosis.cause.mutable_stacks()->Swap(folded.report.mutable_stacks());
  return diagnosis;
}

}  // namespace slipway::submitter

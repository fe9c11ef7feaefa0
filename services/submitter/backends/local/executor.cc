#include "services/submitter/backends/local/executor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "services/submitter/backends/local/fit.h"
#include "services/submitter/logs/log_store.h"

namespace slipway::submitter::local {
namespace {

// The files of a run are not synced, so after a power cut only a memo shows that it had begun. It
// costs a commit, which a job that is over at once is spared.
constexpr absl::Duration kMemoDelay = absl::Milliseconds(250);

Report Failed(v1::Reason reason, std::string message) {
  return {.failure = Failure{reason, std::move(message)}};
}

Meeting MeetingAt(const Group& group, const WiredReplica& replica, int port) {
  const std::optional<MeetingPoint> point = group.FindMeetingPoint();
  if (!point || point->role != replica.role || replica.index != 0) return {};
  return {port, point->ranks, point->has_peers, point->needs_launcher, point->resets_connections};
}

}  // namespace

Executor::Executor(EventLoop& loop, const BackendContext& context, const BackendSettings& settings,
                   Machine machine)
    : loop_(loop),
      context_(context),
      settings_(settings),
      machine_(std::move(machine)),
      metrics_(context.metrics, machine_),
      queue_(machine_.capacity),
      allocator_(machine_),
      watcher_(loop) {}

std::string Executor::StateDirectory(const AttemptKey& key) const {
  return absl::StrCat(context_.directory, "/runs/", key.experiment_id, ".", key.attempt);
}

void Executor::Launch(std::shared_ptr<const Job> job, const History& history) {
  const AttemptKey key = job->key();
  const Amounts demand = DemandOf(job->group);
  known_.insert(key);
  const bool had_begun = !history.memo.empty() || !history.replicas.empty();
  std::optional<Allocation> allocation;
  if (history.resumed) allocation = Allocation::Load(StateDirectory(key));
  if (allocation && std::ssize(allocation->ports) == demand[kReplicas]) {
    const bool may_start =
        !history.adopt_only && !had_begun && allocation->boot_id == machine_.boot_id;
    queue_.Occupy(key, demand);
    Attend(std::move(job), *std::move(allocation), may_start);
  } else if (had_begun && history.memo != machine_.boot_id) {
    End(key, Failed(v1::REASON_PREEMPTED, "the machine was restarted"));
  } else if (had_begun) {
    End(key, Failed(v1::REASON_LOST, absl::StrCat(StateDirectory(key), " was removed")));
  } else if (history.adopt_only) {
    End(key, {});
  } else if (!Refuse(*job)) {
    queue_.Enqueue(key, demand);
    queued_.emplace(key, std::move(job));
    AdmitSoon();
  }
}

// Memory may have grown, or the machine shrunk, since the job was checked.
bool Executor::Refuse(const Job& job) {
  const Findings findings = CheckFit(job, machine_);
  if (findings.violations.empty()) return false;
  End(job.key(), Failed(v1::REASON_REJECTED, Describe(findings.violations[0])));
  return true;
}

void Executor::FinishResuming() {
  resumed_ = true;
  AdmitSoon();
}

void Executor::AdmitSoon() {
  if (!resumed_ || std::exchange(admit_posted_, true)) return;
  loop_.Post([this] { Admit(); });
}

void Executor::Admit() {
  admit_posted_ = false;
  ResourceQueue::Step step = queue_.Advance();
  metrics_.Show(queue_);
  for (auto& [key, reason] : step.waiting) context_.sink.Send(key, {.waiting = std::move(reason)});
  for (const AttemptKey& key : step.admitted) {
    const std::shared_ptr<const Job> job = std::move(queued_.extract(key).mapped());
    if (Refuse(*job)) continue;
    if (const absl::Status begun = Begin(job); !begun.ok()) {
      // The machine is to blame, not the job.
      End(key, Failed(v1::REASON_PREEMPTED, std::string(begun.message())));
    }
  }
}

absl::Status Executor::Begin(const std::shared_ptr<const Job>& job) {
  ASSIGN_OR_RETURN(Allocation allocation, allocator_.Choose(*job));
  RETURN_IF_ERROR(MakeDirectories(job->own_directory));
  RETURN_IF_ERROR(allocation.Save(StateDirectory(job->key())));
  Attend(job, std::move(allocation), /*may_start=*/true);
  return absl::OkStatus();
}

void Executor::Attend(std::shared_ptr<const Job> job, Allocation allocation, bool may_start) {
  const AttemptKey key = allocation.key;
  const std::string directory = StateDirectory(key);
  allocator_.Hold(allocation);
  Run& run = runs_.emplace(key, Run{std::move(job), std::move(allocation)}).first->second;

  const auto refresh = [this, key] { loop_.Post([this, key] { Refresh(key); }); };
  if (auto subscription = watcher_.Watch(directory, refresh); subscription.ok()) {
    run.subscription = *std::move(subscription);
  } else {
    // The exits of supervisors are still seen, and so the attempt can be brought to its end.
    may_start = false;
    context_.sink.Send(key,
                       Failed(v1::REASON_PREEMPTED, std::string(subscription.status().message())));
  }
  std::vector<WiredReplica> wired;
  if (may_start) wired = Wire(*run.job, run.allocation, settings_, !machine_.gpu_ids.empty());
  for (size_t rank = 0; rank < run.allocation.ports.size(); ++rank) {
    std::optional<ReplicaProcess::Launch> launch;
    if (may_start) launch = LaunchOf(run, wired[rank], rank);
    run.replicas.emplace_back(
        loop_,
        ReplicaProcess::Identity{key, absl::StrCat(directory, "/", rank, ".journal"),
                                 run.allocation.CgroupOf(rank),
                                 run.allocation.boot_id != machine_.boot_id},
        std::move(launch), refresh);
  }
  run.memo_timer = loop_.At(loop_.Now() + kMemoDelay, [this, key, boot = run.allocation.boot_id] {
    context_.sink.Send(key, {.memo = boot});
  });
  Refresh(key);
}

ReplicaProcess::Launch Executor::LaunchOf(const Run& run, const WiredReplica& replica,
                                          size_t rank) const {
  const AttemptKey& key = run.allocation.key;
  const v1::LaunchContext& launch_context = run.job->plan.launch_context();
  const std::string& directory = run.job->working_directory();
  const std::string notes_path = absl::StrCat(StateDirectory(key), "/", rank, ".notes");
  return {{machine_.supervisor_program, StateDirectory(key),
           ReplicaName(replica.role->name, replica.index)},
          {.argv = CommandLineFor(*run.job, *replica.role, machine_.shell, notes_path),
           .environment = EnvironmentFor(replica, launch_context, directory),
           .working_directory = directory,
           .log_directory = context_.logs.Directory(key, {replica.role->name, replica.index}),
           .max_log_bytes = context_.logs.max_bytes(),
           .stop_grace = settings_.stop_grace,
           .memory_limit = replica.memory_limit,
           .cgroup = replica.memory_limit > 0 ? run.allocation.CgroupOf(rank) : "",
           .process = InheritedSettings(launch_context),
           .notes_path = notes_path,
           .meeting = MeetingAt(run.job->group, replica, run.allocation.ports[rank])}};
}

// Reads every replica, whichever has news, so that ends are reported in the order they happened.
void Executor::Refresh(const AttemptKey& key) {
  const auto found = runs_.find(key);
  if (found == runs_.end()) return;
  Run& run = found->second;
  for (ReplicaProcess& replica : run.replicas) replica.Refresh();
  const bool gone = std::ranges::all_of(run.replicas, &ReplicaProcess::gone);
  if (run.job == nullptr) {
    if (!gone) return;
    End(key, {});
    Forget(key);
    return;
  }
  Report report;
  auto process = run.replicas.begin();
  for (const Role& role : run.job->group.roles) {
    for (int index = 0; index < role.replicas; ++index, ++process) {
      v1::Replica& replica = report.replicas.emplace_back(process->Describe());
      replica.set_role(role.name);
      replica.set_index(index);
    }
  }
  if (gone) return End(key, std::move(report));
  context_.sink.Send(key, std::move(report));
}

void Executor::Stop(const AttemptKey& key) {
  if (queued_.erase(key) > 0) End(key, {});
  if (const auto found = runs_.find(key); found != runs_.end()) {
    for (ReplicaProcess& replica : found->second.replicas) replica.Stop();
  }
}

void Executor::End(const AttemptKey& key, Report report) {
  report.gone = true;
  context_.sink.Send(key, std::move(report));
  queue_.Remove(key);
  if (const auto run = runs_.extract(key)) {
    allocator_.Release(run.mapped().allocation);
    loop_.Cancel(*run.mapped().memo_timer);
  }
  AdmitSoon();
}

void Executor::Forget(const AttemptKey& key) {
  known_.erase(key);
  if (const absl::Status removed = RemoveDirectory(StateDirectory(key)); !removed.ok()) {
    log::Warning("cannot remove the state of an attempt", {{"error", removed}});
  }
}

void Executor::CollectOrphans(const std::string& installation_id,
                              const std::set<std::string>& experiment_ids) {
  const std::string runs = context_.directory + "/runs/";
  for (const std::string& name : ListDirectory(runs)) {
    std::optional<Allocation> allocation = Allocation::Load(runs + name);
    if (!allocation || allocation->installation_id != installation_id) continue;
    const AttemptKey key = allocation->key;
    if (experiment_ids.contains(key.experiment_id) || !known_.insert(key).second) continue;
    log::Info("collecting an orphan",
              {{"experiment", key.experiment_id}, {"attempt", key.attempt}});
    Attend(nullptr, *std::move(allocation), /*may_start=*/false);
    Stop(key);
  }
}

}  // namespace slipway::submitter::local

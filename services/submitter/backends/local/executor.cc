#include "services/submitter/backends/local/executor.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/disk.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "services/submitter/backend/capacity_cache.h"
#include "services/submitter/backends/local/fit.h"
#include "services/submitter/logs/log_store.h"
#include "services/submitter/supervisor/confined_run.h"
#include "services/submitter/supervisor/process_checks.h"
#include "services/submitter/supervisor/stack_hook.h"

namespace slipway::submitter::local {
namespace {

Report Failed(v1::Reason reason, std::string message) {
  return {.failure = Failure{reason, std::move(message)}};
}

}  // namespace

Executor::Executor(EventLoop& loop, const BackendContext& context, const BackendSettings& settings,
                   Machine machine)
    : loop_(loop),
      context_(context),
      settings_(settings),
      machine_(std::move(machine)),
      metrics_(context.metrics, machine_),
      holdings_(machine_.capacity),
      allocator_(machine_),
      watcher_(loop) {
  const absl::StatusOr<std::string> hook = InstallStackHook(context.directory);
  if (!hook.ok()) log::Warning("jobs will not give their stacks", {{"error", hook.status()}});
  hook_directory_ = hook.value_or("");
  internal::v1::Capacity capacity;
  capacity.set_pool(ToAmounts(machine_.capacity).ToString());
  capacity.set_is_one_machine(true);
  context.capacity.Publish(std::move(capacity));
}

std::string Executor::StateDirectory(const AttemptKey& key) const {
  return absl::StrCat(context_.directory, "/runs/", key.experiment_id, ".", key.attempt);
}

std::string Executor::JournalPath(const AttemptKey& key, size_t rank) const {
  return absl::StrCat(StateDirectory(key), "/", rank, ".journal");
}

bool Executor::HasJournals(const Allocation& allocation) const {
  for (size_t rank = 0; rank < allocation.ports.size(); ++rank) {
    if (access(JournalPath(allocation.key, rank).c_str(), F_OK) != 0) return false;
  }
  return true;
}

Findings Executor::Check(const Job& job) {
  Findings findings = CheckSubmission(job, machine_);
  CheckWorkingDirectory(job, directory_checker_, findings.violations);
  return findings;
}

void Executor::Launch(std::shared_ptr<const Job> job, const History& history) {
  const AttemptKey key = job->key();
  const Quantities demand = DemandOf(job->group);
  known_.insert(key);
  const bool had_begun = !history.memo.empty() || !history.replicas.empty();
  // Also for an attempt that is new to the core, whose ledger may have been lost.
  std::optional<Allocation> allocation = Allocation::Load(StateDirectory(key));
  if (allocation && std::ssize(allocation->ports) == demand[kReplicas]) {
    const bool may_start = history.resumed && !history.adopt_only && history.replicas.empty() &&
                           allocation->boot_id == machine_.boot_id;
    allocation->memory_bytes = demand[kMemoryBytes];
    allocation->cpu_millis = demand[kCpuMillis];
    Run& run = Hold(std::move(job), *std::move(allocation));
    if (may_start && !had_begun) return AttendOnceStored(key);
    Attend(run, may_start && HasJournals(run.allocation));
  } else if (had_begun && history.memo != machine_.boot_id) {
    End(key, Failed(v1::REASON_PREEMPTED, "the machine was restarted"));
  } else if (had_begun) {
    End(key, Failed(v1::REASON_LOST, absl::StrCat(StateDirectory(key), " was removed")));
  } else if (context_.logs.HasStartMark(key)) {
    End(key,
        Failed(v1::REASON_LOST, "it has run before, and the submitter's ledger was lost since"));
  } else if (history.adopt_only) {
    End(key, {});
  } else if (!Refuse(*job)) {
    queued_.emplace(key, waiters_.insert(waiters_.end(), {std::move(job)}));
    AdmitSoon();
  }
}

// Memory may have grown, or the machine shrunk, since the job was checked.
bool Executor::Refuse(const Job& job) {
  Findings findings = CheckFit(job, machine_);
  CheckWorkingDirectory(job, directory_checker_, findings.violations);
  if (findings.violations.empty()) return false;
  End(job.key(), Failed(v1::REASON_REJECTED, Describe(findings.violations[0])));
  return true;
}

// What runs is known from the files here, whatever the ledger knows.
void Executor::FinishResuming(const std::set<AttemptKey>& delayed) {
  const std::string runs = context_.directory + "/runs/";
  for (const std::string& name : ListDirectory(runs)) {
    std::optional<Allocation> allocation = Allocation::Load(runs + name);
    if (!allocation || known_.contains(allocation->key)) continue;
    Run& run = Hold(nullptr, *std::move(allocation));
    // One that is yet to be launched may have replicas to start, so it keeps its share until then.
    if (!delayed.contains(run.allocation.key)) Attend(run, /*may_start=*/false);
  }
  resumed_ = true;
  AdmitSoon();
}

void Executor::AdmitSoon() {
  if (!resumed_ || std::exchange(admit_posted_, true)) return;
  loop_.Post([this] { Admit(); });
}

void Executor::Tell(Waiter& waiter, const std::string& reason) {
  if (std::exchange(waiter.reason, reason) == reason) return;
  context_.sink.Send(waiter.job->key(), {.waiting = reason});
}

void Executor::Admit() {
  // Only an earlier release leaves a long queue here, and a pass over it must be quick.
  constexpr int kMostPassedOver = 64;
  admit_posted_ = false;
  // A launch would fail, and use up the job's retries.
  const bool is_full = !waiters_.empty() && DiskSpace::Of(context_.directory).IsFull();
  if (is_full) disk_timer_ = loop_.After(absl::Seconds(1), [this] { AdmitSoon(); });
  int passed_over = 0;
  for (auto next = waiters_.begin(); next != waiters_.end() && passed_over < kMostPassedOver;) {
    const std::shared_ptr<const Job> job = next->job;
    Tell(*next, is_full ? "waiting for room: the submitter's disk is full"
                        : holdings_.Shortage(DemandOf(job->group)));
    if (!next->reason.empty()) {
      passed_over += is_full ? 0 : 1;
      ++next;
      continue;
    }
    next = waiters_.erase(next);
    queued_.erase(job->key());
    if (Refuse(*job)) continue;
    if (const absl::Status begun = Begin(job); !begun.ok()) {
      // The machine is to blame, not the job.
      End(job->key(), Failed(v1::REASON_PREEMPTED, std::string(begun.message())));
    }
  }
  metrics_.Show(waiters_.size(), holdings_.held());
}

absl::Status Executor::Begin(const std::shared_ptr<const Job>& job) {
  ASSIGN_OR_RETURN(Allocation allocation, allocator_.Choose(*job));
  RETURN_IF_ERROR(MakeDirectories(job->own_directory));
  RETURN_IF_ERROR(allocation.Save(StateDirectory(job->key())));
  // Once the memo is stored, only an empty journal proves that a replica has not started.
  for (size_t rank = 0; rank < allocation.ports.size(); ++rank) {
    const std::string path = JournalPath(job->key(), rank);
    const FileDescriptor journal(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!journal.valid()) return FileError("create", path);
  }
  Hold(job, std::move(allocation));
  AttendOnceStored(job->key());
  return absl::OkStatus();
}

Executor::Run& Executor::Hold(std::shared_ptr<const Job> job, Allocation allocation) {
  const AttemptKey key = allocation.key;
  Release(key);
  holdings_.Add(allocation.Demand());
  allocator_.Hold(allocation);
  return runs_.emplace(key, Run{std::move(job), std::move(allocation)}).first->second;
}

void Executor::Release(const AttemptKey& key) {
  const auto run = runs_.extract(key);
  if (run.empty()) return;
  holdings_.Add(run.mapped().allocation.Demand(), -1);
  allocator_.Release(run.mapped().allocation);
}

// The files of a run are not synced, so after a power cut only the memo shows that it had begun.
void Executor::AttendOnceStored(const AttemptKey& key) {
  const auto attend = [this, key] {
    const auto found = runs_.find(key);
    if (found != runs_.end() && found->second.replicas.empty()) Attend(found->second, true);
  };
  context_.sink.Send(
      key, {.memo = machine_.boot_id, .on_stored = [this, attend] { loop_.Post(attend); }});
}

void Executor::Attend(Run& run, bool may_start) {
  const AttemptKey key = run.allocation.key;
  const auto refresh = [this, key] { loop_.Post([this, key] { Refresh(key); }); };
  absl::StatusOr<std::vector<ReplicaProcess::Launch>> launches =
      std::vector<ReplicaProcess::Launch>();
  if (may_start) launches = LaunchesOf(run);
  if (auto subscription = watcher_.Watch(StateDirectory(key), refresh); subscription.ok()) {
    run.subscription = *std::move(subscription);
  } else {
    // The exits of supervisors are still seen, and so the attempt can be brought to its end.
    launches = subscription.status();
  }
  if (!launches.ok()) {
    may_start = false;
    context_.sink.Send(key, Failed(v1::REASON_PREEMPTED, std::string(launches.status().message())));
  }
  for (size_t rank = 0; rank < run.allocation.ports.size(); ++rank) {
    std::optional<ReplicaProcess::Launch> launch;
    if (may_start) launch = std::move((*launches)[rank]);
    run.replicas.emplace_back(
        loop_, forks_,
        ReplicaProcess::Identity{key, JournalPath(key, rank), run.allocation.CgroupOf(rank),
                                 run.allocation.boot_id != machine_.boot_id},
        std::move(launch), refresh);
  }
  Refresh(key);
}

absl::StatusOr<std::vector<ReplicaProcess::Launch>> Executor::LaunchesOf(const Run& run) const {
  const Job& job = *run.job;
  const Scratch scratch = Scratch::Of(context_.directory, job.key());
  if (job.confinement) RETURN_IF_ERROR(scratch.Make());
  std::vector<ReplicaProcess::Launch> launches;
  for (const WiredReplica& replica :
       Wire(job, run.allocation, settings_, !machine_.gpu_ids.empty())) {
    launches.push_back(LaunchOf(run, replica, launches.size()));
    Instructions& instructions = launches.back().instructions;
    if (job.confinement) {
      RETURN_IF_ERROR(ConfineReplica(*job.confinement, job.key(),
                                     replica.role->resources.extended() > 0, scratch,
                                     machine_.supervisor_program, hook_directory_, instructions));
    } else {
      AddStackHook(hook_directory_, instructions);
    }
  }
  return launches;
}

std::vector<ProbedReplica> Executor::ReplicasOf(const AttemptKey& key) const {
  const auto found = runs_.find(key);
  if (found == runs_.end() || found->second.job == nullptr || found->second.replicas.empty()) {
    return {};
  }
  const Run& run = found->second;
  std::vector<ProbedReplica> replicas;
  absl::Span<const std::string> undealt = run.allocation.gpu_ids;
  for (const Role& role : run.job->group.roles) {
    for (int index = 0; index < role.replicas; ++index) {
      const absl::Span<const std::string> gpus = undealt.subspan(0, role.resources.gpus());
      undealt.remove_prefix(gpus.size());
      replicas.push_back(
          {run.replicas[replicas.size()].supervisor_pid(), {gpus.begin(), gpus.end()}});
    }
  }
  return replicas;
}

absl::StatusOr<Instructions> Executor::InstructionsOf(const AttemptKey& key, size_t rank) const {
  ASSIGN_OR_RETURN(std::vector<ReplicaProcess::Launch> launches, LaunchesOf(runs_.at(key)));
  return std::move(launches[rank].instructions);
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
  if (found == runs_.end() || found->second.replicas.empty()) return;
  Run& run = found->second;
  for (ReplicaProcess& replica : run.replicas) replica.Refresh();
  const bool gone = std::ranges::all_of(run.replicas, &ReplicaProcess::gone);
  if (run.job == nullptr) {
    if (!gone) return;
    Release(key);
    // The files of one that is not an orphan keep it from starting again.
    if (known_.contains(key)) Forget(key);
    return AdmitSoon();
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
  if (const auto waiter = queued_.extract(key)) {
    waiters_.erase(waiter.mapped());
    End(key, {});
  }
  if (const auto found = runs_.find(key); found != runs_.end() && found->second.replicas.empty()) {
    Attend(found->second, /*may_start=*/false);
  }
  // Attending may have found it gone.
  if (const auto found = runs_.find(key); found != runs_.end()) {
    for (ReplicaProcess& replica : found->second.replicas) replica.Stop();
  }
}

void Executor::End(const AttemptKey& key, Report report) {
  report.gone = true;
  context_.sink.Send(key, std::move(report));
  Release(key);
  AdmitSoon();
}

void Executor::Forget(const AttemptKey& key) {
  known_.erase(key);
  if (const Scratch scratch = Scratch::Of(context_.directory, key); scratch.Exists()) {
    scratch_remover_.Post([scratch] {
      if (const absl::Status removed = scratch.Remove(); !removed.ok()) {
        log::Warning("cannot remove the temporary files of an attempt", {{"error", removed}});
      }
    });
  }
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
    Hold(nullptr, *std::move(allocation));
    Stop(key);
  }
}

}  // namespace slipway::submitter::local

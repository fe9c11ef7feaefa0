#include "services/submitter/provisioning/provisioner.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/auth/authenticator.h"
#include "common/base/files.h"
#include "common/base/mutex.h"
#include "common/base/status_macros.h"
#include "common/event/event_loop.h"
#include "services/submitter/backend/code_fetch.h"
#include "services/submitter/provisioning/areas.h"
#include "services/submitter/provisioning/checkouts.h"
#include "services/submitter/provisioning/code_files.h"
#include "services/submitter/provisioning/confinement.h"
#include "services/submitter/provisioning/directories.h"
#include "services/submitter/provisioning/inputs.h"
#include "services/submitter/provisioning/storage_workers.h"

namespace slipway::submitter::provisioning {
namespace {

// How long a storage may take before it is said not to answer.
constexpr absl::Duration kStoragePatience = absl::Seconds(1);

// A job with all that can be worked out without I/O.
struct Resolved {
  Job job;
  std::optional<Layout> layout;
  // What takes its snapshot to its pods.
  const Storage* snapshot_storage = nullptr;
  Violations violations;
  // About the files that it can reach.
  Findings access;

  // Why it cannot run as it is confined. It may start a process to find out.
  Violations CheckConfinement() const {
    return access.violations.empty() ? CheckSandbox(job) : access.violations;
  }

  // The experiment's own directory is not on a storage that might hang.
  bool uses_storage() const { return layout && !layout->storage->name.empty(); }
};

const std::string& SnapshotOf(const Job& job) { return job.plan.spec().code().snapshot(); }

// The job's own storage if that will do, since its namespace may have no other.
void RouteSnapshot(const TargetConfig& config, const Snapshots& snapshots, Resolved& resolved) {
  resolved.job.plan.mutable_launch_context()->clear_working_directory();
  if (!config.mounts_volumes) return;
  const auto is_reached = [](const Storage& storage) { return !storage.local_path.empty(); };
  const auto first = std::ranges::find_if(config.storages, is_reached);
  if (first == config.storages.end()) {
    resolved.violations.Add(MakeViolation(
        "code.snapshot",
        "reaches pods through a storage with a localPath, and this target has none; use code.git, "
        "or have the admin set one up with --storages"));
    return;
  }
  const bool has_own = resolved.layout && is_reached(*resolved.layout->storage);
  resolved.snapshot_storage = has_own ? resolved.layout->storage : &*first;
  resolved.job.mounts.snapshot =
      VolumeOf(*resolved.snapshot_storage, snapshots.DirectoryOf(SnapshotOf(resolved.job)));
}

Resolved Resolve(const TargetConfig& config, const Snapshots& snapshots, const Job& job) {
  Resolved resolved{job};
  const auto& images = config.description.default_images();
  if (const auto image = images.find(std::string(job.group.framework->name));
      image != images.end()) {
    for (Role& role : resolved.job.group.roles) {
      if (role.image.empty()) role.image = image->second;
    }
  }
  resolved.layout = LayOut(config, job.directory(), resolved.violations);
  if (!config.mounts_volumes) {
    resolved.job.own_directory = OwnLayout(config, job.directory_id()).JobLocation();
  }
  if (resolved.layout) Attach(*resolved.layout, config.mounts_volumes, resolved.job);
  if (!SnapshotOf(job).empty()) RouteSnapshot(config, snapshots, resolved);
  if (config.mounts_volumes) resolved.violations.MergeFrom(CheckOwnVolumes(config, job));
  if (resolved.layout) resolved.access = Confine(config, *resolved.layout, resolved.job);
  AttachInputs(config, resolved.job, resolved.access);
  if (!resolved.layout && !job.plan.resumed_ids().empty()) {
    resolved.access.warnings.Add(MakeViolation(
        "storage", "the job has no job directory, so it finds only what it has kept elsewhere"));
  }
  return resolved;
}

Violations OpenDirectories(const Layout& layout, IfMissing if_missing) {
  Violations violations;
  if (layout.storage->local_path.empty()) return violations;
  for (const Directory& directory : layout.directories) {
    const absl::Status status = OpenDirectory(*layout.storage, directory, if_missing).status();
    if (status.ok() || (absl::IsNotFound(status) && if_missing == IfMissing::kFail)) continue;
    violations.Add(MakeViolation(directory.Field(), status.message()));
  }
  return violations;
}

JobDirectories DirectoriesOf(const Resolved& resolved, bool mounts_volumes) {
  const std::optional<Layout>& layout = resolved.layout;
  if (!layout) return {};
  const bool starts_in_code = !SnapshotOf(resolved.job).empty();
  if (mounts_volumes) {
    return {starts_in_code ? absl::StrCat(kMountedCodePath, "/current") : "",
            layout->JobLocation()};
  }
  const std::string files = layout->LocalPathOf(layout->job());
  return {starts_in_code ? files : resolved.job.working_directory(), files};
}

class Provisioner : public Backend {
 public:
  Provisioner(std::unique_ptr<Backend> backend, std::shared_ptr<const TargetConfig> config,
              std::shared_ptr<Snapshots> snapshots)
      : backend_(std::move(backend)),
        config_(std::move(config)),
        snapshots_(std::move(snapshots)) {}

  absl::Status Start(const BackendContext& context) override {
    sink_ = &context.sink;
    marks_directory_ = context.directory + "/resumed";
    timer_loop_.Start();
    ASSIGN_OR_RETURN(checkouts_, Checkouts::Create(context.directory + "/code"));
    RETURN_IF_ERROR(snapshots_->Open(context.directory + "/snapshots"));
    return backend_->Start(context);
  }

  absl::StatusOr<Findings> Check(const Job& job, bool dry_run) override {
    Resolved resolved = Resolve(*config_, *snapshots_, job);
    // First, or the backend's findings would tell a tenant which directories exist.
    if (Violations unfit = resolved.CheckConfinement(); !unfit.empty()) {
      return Findings{.violations = std::move(unfit)};
    }
    ASSIGN_OR_RETURN(Findings findings, backend_->Check(resolved.job, dry_run));
    findings.violations.MergeFrom(resolved.violations);
    findings.warnings.MergeFrom(resolved.access.warnings);
    if (resolved.uses_storage()) CheckDirectories(*resolved.layout, findings);
    if (job.plan.spec().code().has_git() && !resolved.layout && resolved.violations.empty()) {
      findings.warnings.Add(MakeViolation(
          "code.git",
          "this target has no storage, so what the job writes in its checkout goes with its pod"));
    }
    return findings;
  }

  absl::Status Purge(const std::string& experiment_id) override {
    RETURN_IF_ERROR(checkouts_->Purge(experiment_id));
    if (!config_->mounts_volumes && access(ResumeMarkOf(experiment_id).c_str(), F_OK) != 0) {
      RemoveCode(OwnLayout(*config_, experiment_id).JobLocation());
    }
    return backend_->Purge(experiment_id);
  }

  void ShowDemand(const internal::v1::ShowDemandRequest& demand) override {
    backend_->ShowDemand(demand);
  }

  ProbeAnswers Probe(const Job& job, const std::vector<v1::Replica>& replicas,
                     ProbeKind kind) override {
    return backend_->Probe(job, replicas, kind);
  }

  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job& job, const v1::Replica& replica,
                                                    const ExecCommand& command) override {
    if (config_->sandbox != nullptr && command.user != kRootUser &&
        !Resolve(*config_, *snapshots_, job).job.confinement) {
      return absl::PermissionDeniedError(
          "the job is not confined, so only the holder of the root token may run a command in it");
    }
    return backend_->Exec(job, replica, command);
  }

  SamplingPauses sampling_pauses() const override { return backend_->sampling_pauses(); }

  void Launch(std::shared_ptr<const Job> job, History history) override {
    const auto resolved = std::make_shared<Resolved>(Resolve(*config_, *snapshots_, *job));
    const bool has_begun = history.adopt_only || !history.memo.empty() || !history.replicas.empty();
    const v1::ExperimentSpec& spec = job->plan.spec();
    const AttemptKey key = job->key();
    const Violations unfit = has_begun ? Violations() : resolved->CheckConfinement();
    if (!config_->mounts_volumes && !job->plan.resumed_ids().empty()) MarkResumed(*job);
    const MutexLock lock(mutex_);
    held_.emplace(key, Held{resolved, std::move(history)});
    if (!SnapshotOf(*job).empty()) snapshots_->Hold(SnapshotOf(*job), key);
    if (!unfit.empty()) {
      Fail(key, {v1::REASON_REJECTED, Describe(unfit[0])});
    } else if (has_begun ||
               (!spec.has_storage() && !spec.has_code() && resolved->violations.empty())) {
      HandOver(key, /*may_start=*/true);
    } else if (!resolved->violations.empty()) {
      Fail(key, {v1::REASON_REJECTED, Describe(resolved->violations[0])});
    } else if (resolved->uses_storage()) {
      AwaitStorage(*resolved);
    } else {
      FetchCode(*resolved);
    }
  }

  void FinishResuming(const std::set<AttemptKey>& delayed) override {
    const MutexLock lock(mutex_);
    std::set<AttemptKey> all = delayed;
    for (const auto& [key, held] : held_) all.insert(key);
    backend_->FinishResuming(all);
  }

  void Stop(const AttemptKey& key) override {
    const MutexLock lock(mutex_);
    if (held_.contains(key)) checkouts_->Cancel(key);
    HandOver(key, /*may_start=*/false);
    backend_->Stop(key);
  }

  void Forget(const AttemptKey& key) override {
    const MutexLock lock(mutex_);
    backend_->Forget(key);
    if (with_code_.erase(key) > 0) checkouts_->Remove(key);
    snapshots_->Release(key);
  }

  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids) override {
    const MutexLock lock(mutex_);
    std::set<std::string> kept = experiment_ids;
    for (const auto& [key, held] : held_) kept.insert(key.experiment_id);
    backend_->CollectOrphans(installation_id, kept);
  }

 private:
  // An attempt that the backend has not been given yet.
  struct Held {
    std::shared_ptr<Resolved> resolved;
    History history;
    // While it waits for its storage: whether it has been said to.
    std::optional<bool> told_of_hang;
  };

  // Its presence keeps the purge of an experiment from the directory that another has taken over.
  std::string ResumeMarkOf(const std::string& experiment_id) const {
    return absl::StrCat(marks_directory_, "/", experiment_id);
  }

  void MarkResumed(const Job& job) const {
    MakeDirectories(marks_directory_).IgnoreError();
    const FileDescriptor mark(
        open(ResumeMarkOf(job.directory_id()).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  }

  // The launch checks them again, so a storage that does not answer refuses nothing.
  void CheckDirectories(const Layout& layout, Findings& findings) {
    const std::optional<Violations> violations =
        workers_.Of(*layout.storage).Call(kStoragePatience, [layout] {
          return OpenDirectories(layout, IfMissing::kFail);
        });
    if (violations) return findings.violations.MergeFrom(*violations);
    findings.warnings.Add(
        MakeViolation("storage", DescribeHang(*layout.storage) + "; the job will wait for it"));
  }

  void AwaitStorage(const Resolved& resolved) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const Storage& storage = *resolved.layout->storage;
    const AttemptKey key = resolved.job.key();
    held_.at(key).told_of_hang = false;
    workers_.Of(storage).Post([this, resolved] { PrepareStorage(resolved); });
    const auto tell = [this, key, &storage] {
      const MutexLock lock(mutex_);
      const auto found = held_.find(key);
      if (found == held_.end() || !found->second.told_of_hang) return;
      found->second.told_of_hang = true;
      sink_->Send(key, {.waiting = "waiting for its directories: " + DescribeHang(storage)});
    };
    timer_loop_.Post([this, tell] { timer_loop_.At(timer_loop_.Now() + kStoragePatience, tell); });
  }

  void PrepareStorage(const Resolved& resolved) {
    const Violations violations = OpenDirectories(*resolved.layout, IfMissing::kMake);
    absl::Status published;
    if (resolved.snapshot_storage != nullptr) {
      published = snapshots_->Publish(SnapshotOf(resolved.job), *resolved.snapshot_storage);
    }
    const AttemptKey key = resolved.job.key();
    const MutexLock lock(mutex_);
    if (!held_.contains(key)) return;
    if (std::exchange(held_.at(key).told_of_hang, std::nullopt) == true) {
      sink_->Send(key, {.waiting = ""});
    }
    if (!violations.empty()) {
      Fail(key, {v1::REASON_REJECTED, Describe(violations[0])});
    } else if (!published.ok()) {
      Fail(key, {v1::REASON_CODE_UNAVAILABLE, DescribeFetchFailure(published.message())});
    } else if (resolved.job.plan.spec().has_code()) {
      FetchCode(resolved);
    } else {
      HandOver(key, /*may_start=*/true);
    }
  }

  void FetchCode(const Resolved& resolved) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const Job& job = resolved.job;
    const AttemptKey key = job.key();
    // Pods fetch for themselves, so on a cluster this only finds the commit that they all get.
    const std::string& snapshot = SnapshotOf(job);
    if (config_->mounts_volumes && (!snapshot.empty() || !job.plan.code_commit().empty())) {
      return HandOver(key, /*may_start=*/true);
    }
    const v1::GitSource& git = job.plan.spec().code().git();
    sink_->Send(key,
                {.waiting = snapshot.empty() ? "fetching " + git.url() : "unpacking the code"});
    const auto done = [this, key](const absl::Status& fetched) {
      const MutexLock lock(mutex_);
      if (!held_.contains(key)) return;
      if (!fetched.ok()) {
        return Fail(key, {v1::REASON_CODE_UNAVAILABLE, DescribeFetchFailure(fetched.message())});
      }
      sink_->Send(key, {.waiting = ""});
      HandOver(key, /*may_start=*/true);
    };
    Fetcher fetcher = snapshot.empty() ? GitFetcher(git, job.plan.code_commit())
                                       : SnapshotFetcher(snapshots_->PathOf(snapshot));
    std::optional<CodeHome> home;
    if (!config_->mounts_volumes) {
      home = {resolved.layout->LocalPathOf(resolved.layout->job()), job.code_version(),
              job.attempt_in_directory()};
    }
    // A job can put links in the way of the script, which therefore gets no more than the job has.
    std::optional<Confinement> confinement = job.confinement;
    if (confinement && !snapshot.empty())
      confinement->own.push_back({snapshots_->PathOf(snapshot)});
    if (confinement) MakeDirectories(job.own_directory).IgnoreError();
    checkouts_->Fetch(key, std::move(fetcher), home, std::move(confinement), done);
  }

  void Fail(const AttemptKey& key, Failure failure) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    sink_->Send(key, {.failure = std::move(failure)});
    HandOver(key, /*may_start=*/false);
  }

  void AttachCode(Job& job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const AttemptKey key = job.key();
    with_code_.insert(key);
    if (job.plan.code_commit().empty()) job.plan.set_code_commit(checkouts_->CommitOf(key));
    sink_->Send(key, {.code_commit = job.plan.code_commit()});
    if (config_->mounts_volumes) return;
    const std::string code_path = checkouts_->CodePathOf(key.experiment_id);
    if (!SnapshotOf(job).empty()) {
      job.plan.mutable_launch_context()->set_working_directory(code_path + "/current");
    }
    if (job.confinement) job.confinement->own.push_back({code_path, Access::Mode::kWrite});
    for (Role& role : job.group.roles) role.env_vars[kCodePathVariable] = code_path;
  }

  // Even an attempt that will not start goes to the backend, which alone knows whether an earlier
  // process launched it.
  void HandOver(const AttemptKey& key, bool may_start) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    auto node = held_.extract(key);
    if (node.empty()) return;
    auto& [resolved, history, told_of_hang] = node.mapped();
    history.adopt_only |= !may_start;
    if (resolved->job.plan.spec().has_code()) AttachCode(resolved->job);
    if (resolved->layout)
      sink_->Send(key, {.places = DirectoriesOf(*resolved, config_->mounts_volumes)});
    backend_->Launch({resolved, &resolved->job}, std::move(history));
  }

  const std::unique_ptr<Backend> backend_;
  const std::shared_ptr<const TargetConfig> config_;
  const std::shared_ptr<Snapshots> snapshots_;
  ReportSink* sink_ = nullptr;
  std::string marks_directory_;
  // Also keeps the calls of the backend one at a time.
  Mutex mutex_;
  std::map<AttemptKey, Held> held_ ABSL_GUARDED_BY(mutex_);
  std::set<AttemptKey> with_code_ ABSL_GUARDED_BY(mutex_);
  // Last, so that they end before what their tasks use.
  std::unique_ptr<Checkouts> checkouts_;
  StorageWorkers workers_{*config_};
  EventLoop timer_loop_;
};

}  // namespace

std::unique_ptr<Backend> Provision(std::unique_ptr<Backend> backend,
                                   std::shared_ptr<const TargetConfig> config,
                                   std::shared_ptr<Snapshots> snapshots) {
  return std::make_unique<Provisioner>(std::move(backend), std::move(config), std::move(snapshots));
}

}  // namespace slipway::submitter::provisioning

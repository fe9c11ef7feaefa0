#include "services/submitter/provisioning/provisioner.h"

#include <map>
#include <mutex>
#include <utility>

#include "common/base/status_macros.h"
#include "services/submitter/events/event_loop.h"
#include "services/submitter/provisioning/areas.h"
#include "services/submitter/provisioning/directories.h"

namespace slipway::submitter::provisioning {
namespace {

// A job with all that can be worked out without I/O.
struct Resolved {
  Job job;
  std::optional<Layout> layout;
  Violations violations;
};

Resolved Resolve(const Catalog& catalog, const Job& job) {
  Resolved resolved{job};
  const auto& images = catalog.description.default_images();
  if (const auto image = images.find(std::string(job.group.framework->name));
      image != images.end()) {
    for (Role& role : resolved.job.group.roles) {
      if (role.image.empty()) role.image = image->second;
    }
  }
  if (job.plan.spec().has_storage()) {
    resolved.layout = LayOut(catalog, job.plan.spec().storage(), job.plan.owner(),
                             job.plan.experiment_id(), resolved.violations);
  }
  if (resolved.layout) Attach(*resolved.layout, catalog.is_local(), resolved.job);
  return resolved;
}

void OpenDirectories(Resolved& resolved, IfMissing if_missing) {
  if (!resolved.layout || resolved.layout->storage->local_path.empty()) return;
  for (const Directory& directory : resolved.layout->directories) {
    const absl::Status status =
        OpenDirectory(*resolved.layout->storage, directory, if_missing).status();
    if (status.ok() || (absl::IsNotFound(status) && if_missing == IfMissing::kFail)) continue;
    resolved.violations.Add(MakeViolation(directory.Field(), status.message()));
  }
}

class Provisioner : public Backend {
 public:
  Provisioner(std::unique_ptr<Backend> backend, std::shared_ptr<const Catalog> catalog)
      : backend_(std::move(backend)), catalog_(std::move(catalog)) {}

  absl::StatusOr<std::string> Render(const Job& job) const override {
    return backend_->Render(Resolve(*catalog_, job).job);
  }

  absl::Status Start(const BackendContext& context) override {
    sink_ = &context.sink;
    ASSIGN_OR_RETURN(storage_loop_, EventLoop::Create());
    return backend_->Start(context);
  }

  absl::StatusOr<Findings> Check(const Job& job, bool dry_run) override {
    Resolved resolved = Resolve(*catalog_, job);
    OpenDirectories(resolved, IfMissing::kFail);
    ASSIGN_OR_RETURN(Findings findings, backend_->Check(resolved.job, dry_run));
    findings.violations.MergeFrom(resolved.violations);
    return findings;
  }

  absl::Status Purge(const std::string& experiment_id) override {
    return backend_->Purge(experiment_id);
  }

  void Launch(std::shared_ptr<const Job> job, History history) override {
    const auto resolved = std::make_shared<Resolved>(Resolve(*catalog_, *job));
    const std::shared_ptr<const Job> ready(resolved, &resolved->job);
    const bool has_begun = history.adopt_only || !history.memo.empty() || !history.replicas.empty();
    const std::lock_guard lock(mutex_);
    if (has_begun || !job->plan.spec().has_storage()) {
      return backend_->Launch(ready, std::move(history));
    }
    held_.emplace(job->key(), Held{ready, std::move(history)});
    storage_loop_->Post([this, resolved] {
      OpenDirectories(*resolved, IfMissing::kMake);
      std::optional<Failure> failure;
      if (!resolved->violations.empty()) {
        failure = {v1::REASON_REJECTED, Describe(resolved->violations[0])};
      }
      Release(resolved->job.key(), std::move(failure));
    });
  }

  void FinishResuming() override {
    const std::lock_guard lock(mutex_);
    backend_->FinishResuming();
  }

  void Stop(const AttemptKey& key) override {
    const std::lock_guard lock(mutex_);
    HandOver(key, /*may_start=*/false);
    backend_->Stop(key);
  }

  void Forget(const AttemptKey& key) override {
    const std::lock_guard lock(mutex_);
    backend_->Forget(key);
  }

  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids) override {
    const std::lock_guard lock(mutex_);
    std::set<std::string> kept = experiment_ids;
    for (const auto& [key, held] : held_) kept.insert(key.experiment_id);
    backend_->CollectOrphans(installation_id, kept);
  }

 private:
  // An attempt that the backend has not been given yet.
  struct Held {
    std::shared_ptr<const Job> job;
    History history;
  };

  void Release(const AttemptKey& key, std::optional<Failure> failure) {
    const std::lock_guard lock(mutex_);
    if (failure && held_.contains(key)) sink_->Send(key, {.failure = failure});
    HandOver(key, /*may_start=*/!failure);
  }

  // Even an attempt that will not start goes to the backend, which alone knows whether an earlier
  // process launched it. With `mutex_` held.
  void HandOver(const AttemptKey& key, bool may_start) {
    auto node = held_.extract(key);
    if (node.empty()) return;
    node.mapped().history.adopt_only = !may_start;
    backend_->Launch(std::move(node.mapped().job), std::move(node.mapped().history));
  }

  const std::unique_ptr<Backend> backend_;
  const std::shared_ptr<const Catalog> catalog_;
  ReportSink* sink_ = nullptr;
  // Also keeps the calls of the backend one at a time.
  std::mutex mutex_;
  std::map<AttemptKey, Held> held_;
  // Last, so that it ends before what its tasks use.
  std::unique_ptr<EventLoop> storage_loop_;
};

}  // namespace

std::unique_ptr<Backend> Provision(std::unique_ptr<Backend> backend,
                                   std::shared_ptr<const Catalog> catalog) {
  return std::make_unique<Provisioner>(std::move(backend), std::move(catalog));
}

}  // namespace slipway::submitter::provisioning

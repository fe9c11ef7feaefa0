#include "services/submitter/backends/local/local_backend.h"

#include <utility>

#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/local/inspection.h"

namespace slipway::submitter::local {
namespace {

// Hands each call to the executor's thread.
class LocalBackend : public Backend {
 public:
  LocalBackend(const BackendSettings& settings, Options options)
      : settings_(settings), options_(std::move(options)) {}

  ~LocalBackend() override { loop_.Stop(); }

  absl::Status Start(const BackendContext& context) override {
    ASSIGN_OR_RETURN(Machine machine, Machine::Survey(options_));
    if (!machine.cgroup.ok()) {
      log::Warning("cgroups cannot be used, so memory limits are enforced only by sampling",
                   {{"cause", machine.cgroup.status()}});
    }
    loop_.Start();
    executor_ = std::make_unique<Executor>(loop_, context, settings_, std::move(machine));
    return absl::OkStatus();
  }

  absl::StatusOr<Findings> Check(const Job& job, bool /*dry_run*/) override {
    return executor_->Check(job);
  }

  ProbeAnswers Probe(const Job& job, const std::vector<v1::Replica>& replicas,
                     ProbeKind kind) override {
    return ProbeProcesses(loop_, *executor_, job, replicas, kind);
  }

  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job& job, const v1::Replica& replica,
                                                    const ExecCommand& command) override {
    return ExecBeside(loop_, *executor_, job, replica, command);
  }

  SamplingPauses sampling_pauses() const override { return {absl::Seconds(2), absl::Seconds(30)}; }

  void Launch(std::shared_ptr<const Job> job, History history) override {
    loop_.Post([this, job = std::move(job), history = std::move(history)] {
      executor_->Launch(job, history);
    });
  }

  void FinishResuming(const std::set<AttemptKey>& delayed) override {
    loop_.Post([this, delayed] { executor_->FinishResuming(delayed); });
  }

  void Stop(const AttemptKey& key) override {
    loop_.Post([this, key] { executor_->Stop(key); });
  }

  void Forget(const AttemptKey& key) override {
    loop_.Post([this, key] { executor_->Forget(key); });
  }

  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids) override {
    loop_.Post([this, installation_id, experiment_ids] {
      executor_->CollectOrphans(installation_id, experiment_ids);
    });
  }

 private:
  const BackendSettings settings_;
  const Options options_;
  EventLoop loop_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace

std::unique_ptr<Backend> CreateBackend(const BackendSettings& settings, const Options& options) {
  return std::make_unique<LocalBackend>(settings, options);
}

}  // namespace slipway::submitter::local

#include "services/submitter/backends/slurm/slurm_backend.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "services/submitter/backend/capacity_cache.h"
#include "services/submitter/backends/slurm/checks.h"
#include "services/submitter/backends/slurm/inspection.h"
#include "services/submitter/backends/slurm/programs.h"
#include "services/submitter/backends/slurm/tracker.h"
#include "services/submitter/supervisor/host.h"
#include "services/submitter/supervisor/process_checks.h"
#include "services/submitter/supervisor/stack_hook.h"

namespace slipway::submitter::slurm {
namespace {

absl::Status CheckHost(const std::string& directory) {
  for (const char* command : {"sbatch", "squeue", "scancel", "srun"}) {
    if (!FindInPath(command).empty()) continue;
    return absl::FailedPreconditionError(
        absl::StrCat("--backend slurm: ", command,
                     " is not on PATH; start the server on a node that can submit jobs"));
  }
  // Slurm gives these a meaning in the name of an output file, and in a list of mounts.
  if (directory.find_first_of("%\\\"\n,:") == std::string::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("--data-dir: Slurm cannot use ", Quote(directory),
                   "; choose a path with no percent sign, comma, colon, quote or backslash"));
}

// Hands each call to the tracker's thread.
class SlurmBackend : public Backend {
 public:
  SlurmBackend(const BackendSettings& settings, Options options)
      : site_{.settings = settings, .options = std::move(options)} {}

  ~SlurmBackend() override {
    if (client_) client_->Close();
    loop_.Stop();
  }

  absl::Status Start(const BackendContext& context) override {
    RETURN_IF_ERROR(CheckOptions(site_.options));
    RETURN_IF_ERROR(CheckHost(context.directory));
    client_.emplace(context.metrics);
    site_.directory = context.directory + "/slurm";
    site_.shell = FindShell();
    site_.runtime = ChooseRuntime();
    RETURN_IF_ERROR(MakeDirectories(site_.RunsPath()));
    ASSIGN_OR_RETURN(site_.programs,
                     InstallPrograms(site_.directory + "/programs", site_.RunsPath()));
    ASSIGN_OR_RETURN(site_.hook_directory, InstallStackHook(context.directory));
    // Unlimited: Slurm's own queue decides who gets its nodes.
    context.capacity.Publish({});
    inspector_.emplace(site_, *client_);
    tracker_.emplace(loop_, context, site_, *client_);
    loop_.Start();
    return absl::OkStatus();
  }

  absl::StatusOr<Findings> Check(const Job& job, bool dry_run) override {
    Findings findings = CheckJob(job, site_);
    CheckWorkingDirectory(job, directory_checker_, findings.violations);
    if (!dry_run || !findings.violations.empty()) return findings;
    absl::Status tried = client_->DryRun(job, site_);
    if (absl::IsUnavailable(tried)) return tried;
    if (!tried.ok()) {
      findings.violations.Add(
          MakeViolation("slurm", absl::StrCat("Slurm would refuse the job, which needs ",
                                              DescribeNeed(job), ": ", tried.message())));
    }
    return findings;
  }

  ProbeAnswers Probe(const Job& job, const std::vector<v1::Replica>& replicas,
                     ProbeKind kind) override {
    return inspector_->Probe(job, replicas, kind);
  }

  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job& job, const v1::Replica& replica,
                                                    const ExecCommand& command) override {
    return inspector_->Exec(job, replica, command);
  }

  void Launch(std::shared_ptr<const Job> job, History history) override {
    loop_.Post([this, job = std::move(job), history = std::move(history)] {
      tracker_->Launch(job, history);
    });
  }

  void FinishResuming(const std::set<AttemptKey>& /*delayed*/) override {
    loop_.Post([this] { tracker_->FinishResuming(); });
  }

  void Stop(const AttemptKey& key) override {
    loop_.Post([this, key] { tracker_->Stop(key); });
  }

  void Forget(const AttemptKey& key) override {
    loop_.Post([this, key] { tracker_->Forget(key); });
  }

  void CollectOrphans(const std::string& installation_id,
                      const std::set<std::string>& experiment_ids) override {
    loop_.Post([this, installation_id, experiment_ids] {
      tracker_->CollectOrphans(installation_id, experiment_ids);
    });
  }

 private:
  ContainerRuntime ChooseRuntime() {
    const std::string& choice = site_.options.containers;
    if (choice == "pyxis" || (choice == "auto" && client_->HasPyxis())) {
      return ContainerRuntime::kPyxis;
    }
    return choice == "apptainer" || (choice == "auto" && !FindInPath("apptainer").empty())
               ? ContainerRuntime::kApptainer
               : ContainerRuntime::kNone;
  }

  Site site_;
  std::optional<Client> client_;
  EventLoop loop_;
  std::optional<Inspector> inspector_;
  std::optional<Tracker> tracker_;
  // A working directory may be on a mount that hangs.
  BlockingWorker directory_checker_;
};

}  // namespace

std::unique_ptr<Backend> CreateBackend(const BackendSettings& settings, const Options& options) {
  return std::make_unique<SlurmBackend>(settings, options);
}

}  // namespace slipway::submitter::slurm

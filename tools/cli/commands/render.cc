#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/kubernetes/kubeflow/training_jobs.h"
#include "services/submitter/backends/kubernetes/policy.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"
#include "services/submitter/backends/local/wiring.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"

namespace slipway::cli {
namespace {

namespace kubernetes = submitter::kubernetes;
using kubernetes::Json;

// With an id of the usual length that no server gives out, and that differs for each document.
absl::StatusOr<submitter::Job> PlaceholderJob(const v1::ExperimentSpec& spec, int position) {
  v1::AttemptPlan plan;
  plan.set_experiment_id(absl::StrCat("x-", absl::Dec(position, absl::kZeroPad12)));
  plan.set_attempt(1);
  plan.set_installation_id("rendered");
  *plan.mutable_spec() = spec;
  return submitter::Job::FromPlan(std::move(plan));
}

// It calls the backends' pure parts directly: a whole backend would make every command load
// libcurl.
class RenderCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    files_.AddTo(arguments);
    arguments.push_back({"--backend", &backend_, "kubernetes, kubeflow or local", "NAME"});
    arguments.push_back({"--pod-patch", &pod_patch_, "The target's --pod-patch", "YAML"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (backend_ != "kubernetes" && backend_ != "kubeflow" && backend_ != "local") {
      return absl::InvalidArgumentError(absl::StrCat("--backend: there is no \"", backend_,
                                                     "\"; choose kubernetes, kubeflow or local"));
    }
    const bool as_json = session.format() == Format::kJson;
    if (as_json && backend_ == "local") {
      return absl::InvalidArgumentError("-o json: the local backend renders YAML only");
    }
    ASSIGN_OR_RETURN(Json patch, kubernetes::ParsePodPatch(pod_patch_));
    settings_.patch = std::make_shared<const Json>(std::move(patch));
    ASSIGN_OR_RETURN(const std::vector<SpecDocument> documents, files_.Load(session.console()));

    std::string processes;
    std::vector<kubernetes::Manifest> manifests;
    for (int position = 0; const SpecDocument& document : documents) {
      Violations warnings = document.verdict.warnings();
      if (document.verdict.spec().has_storage()) {
        warnings.Add(MakeViolation("storage", "is not rendered: only a target knows its storages"));
      }
      if (!document.verdict.spec().code().snapshot().empty()) {
        warnings.Add(
            MakeViolation("code.snapshot", "is not rendered: only a target knows where it lies"));
      }
      PrintWarnings(warnings, document.source, session.console());
      ASSIGN_OR_RETURN(const submitter::Job job,
                       PlaceholderJob(document.verdict.spec(), position++));
      if (backend_ == "local") {
        processes += submitter::local::RenderProcesses(job, settings_.backend);
      } else {
        RETURN_IF_ERROR(AddManifests(job, document.source, session.console(), manifests));
      }
    }
    session.console().Print(Stream::kOut,
                            as_json ? AsList(manifests) : processes + ManifestsToYaml(manifests));
    return ExitCode::kSuccess;
  }

 private:
  absl::Status AddManifests(const submitter::Job& job, const std::string& source, Console& console,
                            std::vector<kubernetes::Manifest>& manifests) const {
    const kubernetes::Workloads& workloads =
        backend_ == "kubeflow" ? submitter::kubeflow::TrainingJobs() : kubernetes::IndexedJobs();
    submitter::Findings findings{.violations = kubernetes::CheckForCluster(job)};
    workloads.Check(job, findings);
    if (!findings.violations.empty()) {
      ReportRefusal(BadRequest(findings.violations), source, console).IgnoreError();
      return absl::InvalidArgumentError(
          absl::StrCat("the ", backend_, " backend cannot run the spec"));
    }
    PrintWarnings(findings.warnings, source, console);
    std::ranges::move(workloads.Render(job, settings_), std::back_inserter(manifests));
    return absl::OkStatus();
  }

  static std::string AsList(const std::vector<kubernetes::Manifest>& manifests) {
    Json list = {{"apiVersion", "v1"}, {"kind", "List"}};
    for (const kubernetes::Manifest& manifest : manifests) {
      list["items"].push_back(kubernetes::ParseJson(manifest.json));
    }
    return list.dump(2) + "\n";
  }

  SpecFiles files_;
  std::string backend_ = "kubernetes";
  std::string pod_patch_;
  kubernetes::PodSettings settings_;
};

}  // namespace

std::unique_ptr<Command> MakeRender() { return std::make_unique<RenderCommand>(); }

}  // namespace slipway::cli

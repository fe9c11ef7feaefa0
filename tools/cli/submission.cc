#include "tools/cli/submission.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/launch_context.h"
#include "tools/cli/overrides.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {

void FileSubmitOptions::AddTo(Arguments& arguments) {
  files.AddTo(arguments);
  arguments.push_back({"-C,--directory", &directory,
                       "Where a local or Slurm job runs; default: beside the spec file", "DIR"});
  submit.AddTo(arguments);
}

absl::StatusOr<Submission> Submission::Prepare(const FileSubmitOptions& options, Session& session,
                                               client::Client& client) {
  RETURN_IF_ERROR(options.submit.CheckDirectory(options.directory));
  ASSIGN_OR_RETURN(const std::vector<SpecDocument> documents,
                   options.files.Load(session.console()));
  Submission submission(options.submit, session.console(), client);
  submission.is_sweep_ = std::ranges::any_of(
      documents, [](const SpecDocument& document) { return document.verdict.spec().has_sweep(); });
  if (submission.is_sweep_ && documents.size() > 1) {
    return absl::InvalidArgumentError(
        "a sweep is submitted by itself; submit the other specs first, and name them with --after");
  }
  if (submission.is_sweep_ && options.submit.notify.given()) {
    return absl::InvalidArgumentError(
        "--notify follows one experiment, and a sweep has many; `slipway webhook create` tells of "
        "all in a namespace");
  }
  ASSIGN_OR_RETURN(const FlagOverrides flags, options.submit.Resolve(client, session.console()));
  for (const SpecDocument& document : documents) {
    // The text goes rather than the normalised spec, because the default namespace is the server's
    // to choose, and its warnings then have lines.
    v1::CreateExperimentRequest request;
    request.set_text(document.text);
    request.mutable_overrides()->Add(document.overrides.begin(), document.overrides.end());
    const v1::ExperimentSpec& spec = document.verdict.spec();
    if (!options.submit.tags.empty()) {
      request.add_overrides(ListOverride("meta.tags", spec.meta().tags(), options.submit.tags));
    }
    flags.AppendTo(spec, *request.mutable_overrides());
    RETURN_IF_ERROR(SetLaunchContext(document.directory, options.directory, session.server(),
                                     *request.mutable_launch_context()));
    request.set_request_id(options.submit.request_id);
    if (!options.submit.request_id.empty() && !submission.items_.empty()) {
      absl::StrAppend(request.mutable_request_id(), "/", submission.items_.size() + 1);
    }
    submission.items_.push_back({document.source, std::move(request)});
  }
  return submission;
}

absl::StatusOr<std::vector<v1::Experiment>> Submission::SendInBatches() const {
  constexpr int kMostJobs = 1000;
  constexpr size_t kMostBytes = 12 << 20;
  struct Batch {
    v1::BatchCreateExperimentsRequest request;
    std::vector<std::string> sources;
    size_t bytes = 0;
  };
  std::vector<Batch> batches(1);
  for (const Item& item : items_) {
    if (batches.back().request.requests_size() == kMostJobs || batches.back().bytes >= kMostBytes) {
      batches.emplace_back();
    }
    batches.back().bytes += (*batches.back().request.add_requests() = item.request).ByteSizeLong();
    batches.back().sources.push_back(item.source);
  }
  const auto send = [this](Batch& batch, bool dry_run) -> absl::StatusOr<v1::ExperimentBatch> {
    batch.request.set_validate_only(dry_run);
    absl::StatusOr<v1::ExperimentBatch> made = client_.Send(batch.request);
    return made.ok() ? made : ReportBatchRefusal(made.status(), batch.sources, console_);
  };
  // A refusal comes before anything is stored.
  for (size_t later = 1; later < batches.size() && !options_.dry_run; ++later) {
    RETURN_IF_ERROR(send(batches[later], /*dry_run=*/true).status());
  }
  std::vector<v1::Experiment> experiments;
  for (Batch& batch : batches) {
    absl::StatusOr<v1::ExperimentBatch> made = send(batch, options_.dry_run);
    if (!made.ok() && !experiments.empty() && !options_.dry_run) {
      console_.Note(absl::StrCat("The first ", experiments.size(), " specs were submitted."));
    }
    RETURN_IF_ERROR(made.status());
    for (v1::Experiment& one : *made->mutable_experiments()) {
      if (made->view() != v1::VIEW_FULL && !one.id().empty()) {
        one = client_.Get(one.id()).value_or(one);
      }
      experiments.push_back(std::move(one));
    }
  }
  return experiments;
}

absl::StatusOr<v1::Sweep> Submission::SendSweep() const {
  const auto& [source, job] = items_.front();
  v1::CreateSweepRequest request;
  request.set_text(job.text());
  *request.mutable_overrides() = job.overrides();
  *request.mutable_launch_context() = job.launch_context();
  request.set_request_id(job.request_id());
  request.set_validate_only(options_.dry_run);
  absl::StatusOr<v1::Sweep> sweep = client_.Send(std::move(request));
  if (!sweep.ok()) return ReportRefusal(sweep.status(), source, console_);
  PrintWarnings(sweep->warnings(), source, console_);
  return sweep;
}

absl::StatusOr<std::vector<v1::Experiment>> Submission::Send() const {
  std::vector<v1::Experiment> experiments;
  if (items_.size() == 1) {
    v1::CreateExperimentRequest request = items_.front().request;
    request.set_validate_only(options_.dry_run);
    absl::StatusOr<v1::Experiment> experiment = client_.Create(std::move(request));
    if (!experiment.ok())
      return ReportRefusal(experiment.status(), items_.front().source, console_);
    experiments.push_back(*std::move(experiment));
  } else {
    ASSIGN_OR_RETURN(experiments, SendInBatches());
  }
  for (size_t index = 0; index < experiments.size(); ++index) {
    PrintWarnings(experiments[index].warnings(), items_[index].source, console_);
    RETURN_IF_ERROR(options_.notify.Attach(client_, experiments[index]));
  }
  return experiments;
}

absl::Status SubmitAll(const FileSubmitOptions& options, Session& session) {
  ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
  ASSIGN_OR_RETURN(const Submission submission, Submission::Prepare(options, session, *client));
  if (submission.is_sweep()) {
    ASSIGN_OR_RETURN(const v1::Sweep sweep, submission.SendSweep());
    PrintSubmitted(sweep, options.submit.dry_run, session);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::vector<v1::Experiment> experiments, submission.Send());
  for (const v1::Experiment& experiment : experiments) {
    PrintSubmitted(experiment, options.submit.dry_run, session);
  }
  return absl::OkStatus();
}

}  // namespace slipway::cli

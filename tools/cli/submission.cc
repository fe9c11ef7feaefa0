#include "tools/cli/submission.h"

#include <unistd.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/process_settings.h"

namespace slipway::cli {

// Only the user's own server is trusted with their environment, which holds their secrets. Only a
// server on this machine can use the directory of their file.
absl::Status SetLaunchContext(const std::string& usual_directory,
                              const std::string& chosen_directory,
                              const client::ServerChoice& server, v1::LaunchContext& context) {
  const bool own = server.address.empty();
  std::string directory = chosen_directory;
  if (own || client::IsLoopback(server.address)) {
    std::error_code error;
    directory =
        directory.empty() ? usual_directory : std::filesystem::absolute(directory, error).string();
    if (error) return absl::ErrnoToStatus(error.value(), "cannot find " + chosen_directory);
  }
  if (directory.empty()) return absl::OkStatus();
  if (!IsUtf8(directory)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a job cannot run in ", directory, ": the name is not UTF-8"));
  }
  context.set_working_directory(directory);
  if (!own) context.set_working_directory_optional(chosen_directory.empty());
  if (!own) return absl::OkStatus();
  *context.mutable_process() = OwnProcessSettings();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (absl::StartsWith(*entry, "SLIPWAY_TOKEN=") ||
        absl::StartsWith(*entry, "SLIPWAY_WEBHOOK_SECRET=") || absl::StartsWith(*entry, "PWD=")) {
      continue;
    }
    context.add_environment(*entry);
  }
  context.add_environment("PWD=" + directory);
  return absl::OkStatus();
}

absl::Status SubmitOptions::CheckDirectory(const std::string& directory) const {
  if (!code.given() || directory.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError("--code and --directory both say where the job runs; keep one");
}

void SubmitOptions::AddTo(Arguments& arguments) {
  code.AddTo(arguments);
  notify.AddTo(arguments);
  queue.AddTo(arguments);
  arguments.push_back({"--tag", &tags, "Add a tag to the spec's own; may be repeated", "TAG"});
  arguments.push_back({"--request-id", &request_id,
                       "Make the command safe to repeat: the same id gives the same experiment",
                       "ID"});
  arguments.push_back({"--dry-run", &dry_run, "Let the server check the spec, and run nothing"});
}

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
  RETURN_IF_ERROR(options.submit.notify.Check(client));
  Submission submission(options.submit, session.console(), client);
  for (const SpecDocument& document : documents) {
    // The text goes rather than the normalised spec, because the default namespace is the server's
    // to choose, and its warnings then have lines.
    v1::CreateExperimentRequest request;
    request.set_text(document.text);
    request.mutable_overrides()->Add(document.overrides.begin(), document.overrides.end());
    if (!options.submit.tags.empty()) {
      request.add_overrides(TagsOverride(document.verdict.spec(), options.submit.tags));
    }
    RETURN_IF_ERROR(options.submit.queue.AppendOverrides(*request.mutable_overrides()));
    RETURN_IF_ERROR(
        options.submit.code.Apply(client, session.console(), *request.mutable_overrides()));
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

absl::StatusOr<v1::Experiment> Submission::SendAlone(const Item& item, bool dry_run) const {
  v1::CreateExperimentRequest request = item.request;
  request.set_validate_only(dry_run);
  absl::StatusOr<v1::Experiment> experiment = client_.Create(std::move(request));
  if (!experiment.ok()) return ReportRefusal(experiment.status(), item.source, console_);
  return experiment;
}

absl::Status Submission::SendInBatches(std::vector<v1::Experiment>& experiments) const {
  constexpr int kMostJobs = 1000;
  constexpr size_t kMostBytes = 12 << 20;
  // This tells which file a refusal is about, and finds it before the first of several batches.
  for (const Item& item : items_) RETURN_IF_ERROR(SendAlone(item, /*dry_run=*/true).status());
  for (auto next = items_.begin(); next != items_.end();) {
    v1::BatchCreateExperimentsRequest batch;
    for (size_t bytes = 0;
         next != items_.end() && batch.requests_size() < kMostJobs && bytes < kMostBytes; ++next) {
      bytes += (*batch.add_requests() = next->request).ByteSizeLong();
    }
    absl::StatusOr<v1::ExperimentBatch> made = client_.Send(std::move(batch));
    if (!made.ok() && !experiments.empty()) {
      console_.Note(absl::StrCat("The first ", experiments.size(), " specs were submitted."));
    }
    RETURN_IF_ERROR(made.status());
    for (v1::Experiment& one : *made->mutable_experiments()) {
      if (made->view() != v1::VIEW_FULL) one = client_.Get(one.id()).value_or(one);
      experiments.push_back(std::move(one));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<v1::Experiment>> Submission::Send() const {
  std::vector<v1::Experiment> experiments;
  if (items_.size() > 1 && !options_.dry_run) {
    RETURN_IF_ERROR(SendInBatches(experiments));
  } else {
    for (const Item& item : items_) {
      ASSIGN_OR_RETURN(experiments.emplace_back(), SendAlone(item, options_.dry_run));
    }
  }
  for (size_t index = 0; index < experiments.size(); ++index) {
    PrintWarnings(experiments[index].warnings(), items_[index].source, console_);
    RETURN_IF_ERROR(options_.notify.Attach(client_, experiments[index]));
  }
  return experiments;
}

void PrintSubmitted(const v1::Experiment& experiment, bool dry_run, Session& session) {
  const std::string name = Printable(experiment.spec().meta().name());
  session.Print(experiment, dry_run ? name + " would be accepted; nothing was submitted\n"
                                    : Printable(experiment.id()) + "\n");
}

absl::Status SubmitAll(const FileSubmitOptions& options, Session& session) {
  ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
  ASSIGN_OR_RETURN(const Submission submission, Submission::Prepare(options, session, *client));
  ASSIGN_OR_RETURN(const std::vector<v1::Experiment> experiments, submission.Send());
  for (const v1::Experiment& experiment : experiments) {
    PrintSubmitted(experiment, options.submit.dry_run, session);
  }
  return absl::OkStatus();
}

}  // namespace slipway::cli

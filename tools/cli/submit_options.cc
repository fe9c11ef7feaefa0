#include "tools/cli/submit_options.h"

#include "absl/strings/str_cat.h"
#include "tools/cli/overrides.h"
#include "tools/cli/selection.h"
#include "tools/cli/showing.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {

void FlagOverrides::AppendTo(const v1::ExperimentSpec& spec,
                             google::protobuf::RepeatedPtrField<std::string>& overrides) const {
  if (!after_ids.empty()) overrides.Add(ListOverride("meta.after", spec.meta().after(), after_ids));
  overrides.MergeFrom(for_every_spec);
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
  arguments.push_back(
      {"--after", &after, "Start once this has succeeded; may be repeated", "EXPERIMENT"});
  arguments.push_back({"--request-id", &request_id,
                       "Make the command safe to repeat: the same id gives the same experiment",
                       "ID"});
  arguments.push_back({"--dry-run", &dry_run, "Let the server check the spec, and run nothing"});
}

absl::StatusOr<FlagOverrides> SubmitOptions::Resolve(client::Client& client,
                                                     Console& console) const {
  RETURN_IF_ERROR(notify.Check(client));
  FlagOverrides flags;
  for (const std::string& reference : after) {
    ASSIGN_OR_RETURN(const v1::Experiment found,
                     FindExperiment(reference, SharedName::kTakeNewest, client, console));
    flags.after_ids.push_back(found.id());
    const v1::ExperimentStatus& status = found.status();
    if ((status.phase() == v1::PHASE_FAILED || status.phase() == v1::PHASE_CANCELLED) &&
        status.resumed_as().empty()) {
      console.Note(absl::StrCat(Title(found), " has not succeeded, so this will fail at once."));
    }
  }
  RETURN_IF_ERROR(queue.AppendOverrides(flags.for_every_spec));
  RETURN_IF_ERROR(code.Apply(client, console, flags.for_every_spec));
  return flags;
}

absl::StatusOr<ExitCode> SubmitOptions::MakeOne(
    const std::function<absl::StatusOr<v1::Experiment>()>& send, absl::string_view what,
    bool follows, Session& session, client::Client& client) const {
  const auto make = [&]() -> absl::StatusOr<std::vector<v1::Experiment>> {
    absl::StatusOr<v1::Experiment> made = send();
    if (!made.ok()) return ReportRefusal(made.status(), "", session.console(), what);
    PrintWarnings(made->warnings(), "", session.console());
    RETURN_IF_ERROR(notify.Attach(client, *made));
    return std::vector{*std::move(made)};
  };
  if (WillFollow(follows)) return SubmitAndShow(make, session, client);
  ASSIGN_OR_RETURN(const std::vector<v1::Experiment> made, make());
  PrintSubmitted(made.front(), dry_run, session);
  return ExitCode::kSuccess;
}

}  // namespace slipway::cli

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/code_option.h"
#include "tools/cli/overrides.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {
namespace {

class UpdateCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back({.names = "FILE",
                         .value = &path_,
                         .help = "The new spec; - for standard input; default: the present spec",
                         .is_path = true});
    arguments.push_back(OverridesArgument(overrides_));
    code_.AddTo(arguments);
    queue_.AddTo(arguments);
    arguments.push_back(
        {"--etag", &etag_, "Refuse unless the experiment still has this etag", "ETAG"});
    arguments.push_back({"--dry-run", &dry_run_, "Let the server check it, and change nothing"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    Console& console = session.console();
    if (path_.empty() && overrides_.empty() && !code_.given() && !queue_.given()) {
      return absl::InvalidArgumentError(
          "nothing to change; give a spec file, or a flag such as --set, --priority or --code");
    }
    v1::UpdateExperimentRequest request;
    std::string source;
    bool lacks_code = false;
    if (!path_.empty()) {
      ASSIGN_OR_RETURN(const auto documents, (SpecFiles{{path_}, overrides_}.Load(console)));
      source = documents.front().source;
      if (documents.size() > 1) {
        return absl::InvalidArgumentError(
            absl::StrCat(source, " holds ", documents.size(), " specs; an update takes one"));
      }
      request.set_text(documents.front().text);
      lacks_code = !documents.front().verdict.spec().has_code();
    }
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::Experiment before,
                     FindExperiment(reference_, SharedName::kRefuse, *client, console));
    request.set_id(before.id());
    // The user's file does not know of the snapshot that --code gave the experiment.
    const std::string& snapshot = before.spec().code().snapshot();
    if (lacks_code && !snapshot.empty()) request.add_overrides(SnapshotOverride(snapshot));
    request.mutable_overrides()->Add(overrides_.begin(), overrides_.end());
    RETURN_IF_ERROR(queue_.AppendOverrides(*request.mutable_overrides()));
    RETURN_IF_ERROR(code_.Apply(*client, console, *request.mutable_overrides()));
    request.set_etag(etag_);
    request.set_validate_only(dry_run_);
    const absl::StatusOr<v1::Experiment> after = client->Update(request);
    if (!after.ok()) return ReportRefusal(after.status(), source, console);
    PrintWarnings(after->warnings(), source, console);
    session.Print(*after, dry_run_ ? "The update would be accepted; nothing was changed\n"
                                   : absl::StrCat("Updated ", Title(*after), "\n"));
    return ExitCode::kSuccess;
  }

 private:
  std::string reference_;
  std::string path_;
  std::vector<std::string> overrides_;
  CodeOption code_;
  QueueOptions queue_;
  std::string etag_;
  bool dry_run_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeUpdate() { return std::make_unique<UpdateCommand>(); }

}  // namespace slipway::cli

#include "common/base/status_macros.h"
#include "tools/cli/params.h"
#include "tools/cli/selection.h"
#include "tools/cli/submission.h"

namespace slipway::cli {
namespace {

class CloneCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back(
        {"--name", &name_, "The clone's name; default: the original's, with a suffix", "NAME"});
    arguments.push_back(
        {"VALUES", &values_, "Each PARAMETER=VALUE, if it was made from a template"});
    arguments.push_back(OverridesArgument(overrides_));
    arguments.push_back(NamespaceArgument(name_space_));
    options_.AddTo(arguments);
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(
        const v1::Experiment original,
        FindExperiment(reference_, SharedName::kTakeNewest, *client, session.console()));
    v1::CloneExperimentRequest request;
    request.set_id(original.id());
    request.set_name(name_);
    RETURN_IF_ERROR(ReadParams(values_, *request.mutable_params()));
    if (!options_.tags.empty()) request.add_overrides(TagsOverride(original.spec(), options_.tags));
    request.mutable_overrides()->Add(overrides_.begin(), overrides_.end());
    if (!name_space_.empty()) request.add_overrides(NamespaceOverride(name_space_));
    RETURN_IF_ERROR(options_.queue.AppendOverrides(*request.mutable_overrides()));
    RETURN_IF_ERROR(options_.code.Apply(*client, session.console(), *request.mutable_overrides()));
    request.set_request_id(options_.request_id);
    request.set_validate_only(options_.dry_run);
    RETURN_IF_ERROR(options_.notify.Check(*client));
    const absl::StatusOr<v1::Experiment> clone = client->Clone(request);
    if (!clone.ok()) return ReportRefusal(clone.status(), "", session.console());
    PrintWarnings(clone->warnings(), "", session.console());
    RETURN_IF_ERROR(options_.notify.Attach(*client, *clone));
    PrintSubmitted(*clone, options_.dry_run, session);
    return ExitCode::kSuccess;
  }

 private:
  std::string reference_;
  std::string name_;
  std::string name_space_;
  std::vector<std::string> values_;
  std::vector<std::string> overrides_;
  SubmitOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeClone() { return std::make_unique<CloneCommand>(); }

}  // namespace slipway::cli

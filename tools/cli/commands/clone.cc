#include "common/base/status_macros.h"
#include "tools/cli/overrides.h"
#include "tools/cli/params.h"
#include "tools/cli/selection.h"
#include "tools/cli/submit_options.h"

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
    if (!name_space_.empty()) overrides_.push_back(NamespaceOverride(name_space_));
    RETURN_IF_ERROR(
        options_.Change(original.spec(), overrides_, *client, session.console(), request));
    return options_.MakeOne([&] { return client->Clone(request); }, "spec", /*follows=*/false,
                            session, *client);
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

#include "common/base/status_macros.h"
#include "tools/cli/overrides.h"
#include "tools/cli/selection.h"
#include "tools/cli/submit_options.h"

namespace slipway::cli {
namespace {

class ResumeCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back({"-f,--follow", &follows_, "Show it until it ends, as `run` does"});
    arguments.push_back(OverridesArgument(overrides_));
    options_.AddTo(arguments);
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client,
                     options_.WillFollow(follows_) ? session.ConnectForGood() : session.Connect());
    ASSIGN_OR_RETURN(
        const v1::Experiment earlier,
        FindExperiment(reference_, SharedName::kTakeNewest, *client, session.console()));
    v1::ResumeExperimentRequest request;
    request.set_id(earlier.id());
    RETURN_IF_ERROR(
        options_.Change(earlier.spec(), overrides_, *client, session.console(), request));
    return options_.MakeOne([&] { return client->Send(request); }, "spec", follows_, session,
                            *client);
  }

 private:
  std::string reference_;
  bool follows_ = false;
  std::vector<std::string> overrides_;
  SubmitOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeResume() { return std::make_unique<ResumeCommand>(); }

}  // namespace slipway::cli

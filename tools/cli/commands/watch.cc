#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class WatchCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_, /*required=*/false));
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
    arguments.push_back({"--tag", request_.mutable_tag(), "Only experiments with this tag", "TAG"});
    arguments.push_back({"--phase", &phase_, "Only events in this phase, such as failed", "PHASE"});
    arguments.push_back(FilterArgument(*request_.mutable_filter()));
    arguments.push_back(
        {"--after", &after_, "First replay the events after this one; 0 for all", "SEQUENCE"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    Console& console = session.console();
    ASSIGN_OR_RETURN(const v1::Phase phase, ParsePhase(phase_));
    request_.set_phase(phase);
    if (after_) request_.set_after_sequence(*after_);
    ASSIGN_OR_RETURN(client::Client* const client, session.ConnectForGood());
    if (!reference_.empty()) {
      ASSIGN_OR_RETURN(const v1::Experiment experiment,
                       FindExperiment(reference_, SharedName::kTakeNewest, *client, console));
      request_.set_experiment_id(experiment.id());
    }
    console.SetProgress("watching", absl::Now());
    RETURN_IF_ERROR(client->Watch(request_, console.output_lost(), [&](const v1::Event& event) {
      const std::string subject = absl::StrCat(event.name(), " (", event.experiment_id(), ")");
      session.Print(event, DescribeEvent(event, subject, session.view()), {.one_line = true});
    }));
    return ExitCode::kSuccess;
  }

 private:
  v1::WatchExperimentsRequest request_;
  std::string reference_;
  std::string phase_;
  std::optional<uint64_t> after_;
};

}  // namespace

std::unique_ptr<Command> MakeWatch() { return std::make_unique<WatchCommand>(); }

}  // namespace slipway::cli

#include "common/base/status_macros.h"
#include "tools/cli/output/metrics.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class GetCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { arguments.push_back(ExperimentArgument(reference_)); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(
        const v1::Experiment experiment,
        FindExperiment(reference_, SharedName::kTakeNewest, *client, session.console()));
    v1::GetMetricsRequest request;
    request.set_id(experiment.id());
    request.set_latest_only(true);
    // Where they cannot be had, the status already says that the submitter is away.
    const v1::Metrics metrics = client->GetMetrics(request).value_or(v1::Metrics());
    session.Print(experiment, DescribeExperiment(experiment, session.view()) +
                                  DescribeMetrics(metrics, session.view()));
    return ExitCode::kSuccess;
  }

 private:
  std::string reference_;
};

}  // namespace

std::unique_ptr<Command> MakeGet() { return std::make_unique<GetCommand>(); }

}  // namespace slipway::cli

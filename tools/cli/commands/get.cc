#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/output/metrics.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class GetCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back({"--attempt", &attempt_, "Show only this attempt, in full", "N"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(
        const v1::Experiment experiment,
        FindExperiment(reference_, SharedName::kTakeNewest, *client, session.console()));
    if (attempt_) return ShowAttempt(experiment, *client, session);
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
  absl::StatusOr<ExitCode> ShowAttempt(const v1::Experiment& experiment, client::Client& client,
                                       Session& session) const {
    v1::ListAttemptsRequest request;
    request.set_id(experiment.id());
    request.set_first_number(std::max(*attempt_, 1));
    request.set_page_size(1);
    ASSIGN_OR_RETURN(const v1::ListAttemptsResponse page, client.ListAttempts(request));
    if (*attempt_ < 1 || page.attempts().empty()) {
      return absl::InvalidArgumentError(absl::StrCat("--attempt: there is no attempt ", *attempt_,
                                                     "; the latest is ",
                                                     experiment.status().attempts_size()));
    }
    session.Print(page.attempts(0), DescribeAttempt(experiment, page.attempts(0), session.view()));
    return ExitCode::kSuccess;
  }

  std::string reference_;
  std::optional<int> attempt_;
};

}  // namespace

std::unique_ptr<Command> MakeGet() { return std::make_unique<GetCommand>(); }

}  // namespace slipway::cli

#include "common/base/status_macros.h"
#include "tools/cli/selection.h"
#include "tools/cli/waiting.h"

namespace slipway::cli {
namespace {

class WaitCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    selection_.AddTo(arguments);
    arguments.push_back(
        {"--timeout", &timeout_, "Give up after so long, such as 30m; the jobs go on", "DURATION"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.ConnectForGood());
    ASSIGN_OR_RETURN(const std::vector<v1::Experiment> experiments,
                     selection_.Find(SharedName::kTakeNewest, *client, session.console()));
    return WaitForAll(experiments, timeout_, session, *client);
  }

 private:
  Selection selection_;
  absl::Duration timeout_ = absl::InfiniteDuration();
};

}  // namespace

std::unique_ptr<Command> MakeWait() { return std::make_unique<WaitCommand>(); }

}  // namespace slipway::cli

#include "common/base/status_macros.h"
#include "tools/cli/showing.h"
#include "tools/cli/submission.h"

namespace slipway::cli {
namespace {

class RunCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { options_.AddTo(arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (options_.submit.dry_run) {
      RETURN_IF_ERROR(SubmitAll(options_, session));
      return ExitCode::kSuccess;
    }
    ASSIGN_OR_RETURN(client::Client* const client, session.ConnectForGood());
    ASSIGN_OR_RETURN(const Submission submission, Submission::Prepare(options_, session, *client));
    if (submission.is_sweep()) {
      return SubmitAndShowSweep([&submission] { return submission.SendSweep(); }, session, *client);
    }
    return SubmitAndShow([&submission] { return submission.Send(); }, session, *client);
  }

 private:
  FileSubmitOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeRun() { return std::make_unique<RunCommand>(); }

}  // namespace slipway::cli

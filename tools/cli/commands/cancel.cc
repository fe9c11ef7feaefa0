#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "tools/cli/selection.h"
#include "tools/cli/waiting.h"

namespace slipway::cli {
namespace {

class CancelCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    selection_.AddTo(arguments);
    arguments.push_back({"--reason", &reason_, "Why, for the status and its events", "TEXT"});
    arguments.push_back({"--no-wait", &no_wait_, "Return before the replicas are gone"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    Console& console = session.console();
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const std::vector<v1::Experiment> selected,
                     selection_.Find(SharedName::kTakeUnfinished, *client, console));
    const bool by_query = selection_.is_query();
    ExitCode code = ExitCode::kSuccess;
    std::vector<v1::Experiment> stopping;
    // An error that is not about one experiment, and would meet the rest too.
    absl::Status fault;
    // Newest first, so that a job in the queue does not start in the place of an older one.
    for (size_t left = selected.size(); left > 0 && fault.ok(); --left) {
      if (by_query && IsTerminal(selected[left - 1].status().phase())) continue;
      absl::StatusOr<v1::Experiment> experiment = client->Cancel(selected[left - 1].id(), reason_);
      const absl::Status& status = experiment.status();
      if (status.ok()) {
        stopping.push_back(*std::move(experiment));
      } else if (absl::IsPermissionDenied(status)) {
        console.Error(
            absl::StrCat("cannot cancel ", Title(selected[left - 1]), ": ", status.message()));
        code = ExitCode::kError;
      } else if (!absl::IsFailedPrecondition(status) && !absl::IsNotFound(status)) {
        fault = status;
      } else if (!by_query) {
        console.Error(status.message());
        code = ExitCode::kError;
      }
    }
    if (stopping.empty() && code == ExitCode::kSuccess && fault.ok()) {
      console.Note("All of them have ended already.");
    }
    std::ranges::reverse(stopping);
    if (no_wait_ || !fault.ok()) {
      for (const v1::Experiment& experiment : stopping) {
        session.Print(experiment, DescribeBriefly(experiment, console.painter(Stream::kOut)));
      }
    } else {
      RETURN_IF_ERROR(WaitForAll(stopping, absl::InfiniteDuration(), session, *client).status());
    }
    RETURN_IF_ERROR(fault);
    return code;
  }

 private:
  Selection selection_;
  std::string reason_;
  bool no_wait_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCancel() { return std::make_unique<CancelCommand>(); }

}  // namespace slipway::cli

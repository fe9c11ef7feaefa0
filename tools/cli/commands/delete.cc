#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class DeleteCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { selection_.AddTo(arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const std::vector<v1::Experiment> selected,
                     selection_.Find(SharedName::kRefuse, *client, session.console()));
    ExitCode code = ExitCode::kSuccess;
    // Newest first, so that a job in the queue does not start in the place of an older one.
    for (size_t left = selected.size(); left > 0; --left) {
      const v1::Experiment& known = selected[left - 1];
      const absl::StatusOr<v1::Experiment> last = client->Delete(known.id());
      if (absl::IsPermissionDenied(last.status())) {
        session.console().Error(
            absl::StrCat("cannot delete ", Title(known), ": ", last.status().message()));
        code = ExitCode::kError;
        continue;
      }
      // It existed a moment ago, so someone else has deleted it, or a try whose answer was lost.
      if (!absl::IsNotFound(last.status())) RETURN_IF_ERROR(last.status());
      session.Print(last.value_or(known), "Deleted " + Title(known) + "\n");
    }
    return code;
  }

 private:
  Selection selection_;
};

}  // namespace

std::unique_ptr<Command> MakeDelete() { return std::make_unique<DeleteCommand>(); }

}  // namespace slipway::cli

#include "common/base/status_macros.h"
#include "tools/cli/submission.h"

namespace slipway::cli {
namespace {

class SubmitCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { options_.AddTo(arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    RETURN_IF_ERROR(SubmitAll(options_, session));
    return ExitCode::kSuccess;
  }

 private:
  FileSubmitOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeSubmit() { return std::make_unique<SubmitCommand>(); }

}  // namespace slipway::cli

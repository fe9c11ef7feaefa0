#include "common/base/status_macros.h"
#include "tools/cli/submission.h"

namespace slipway::cli {
namespace {

class SubmitCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    files_.AddTo(arguments);
    options_.AddTo(arguments);
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    RETURN_IF_ERROR(SubmitAll(files_, options_, session));
    return ExitCode::kSuccess;
  }

 private:
  SpecFiles files_;
  SubmitOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeSubmit() { return std::make_unique<SubmitCommand>(); }

}  // namespace slipway::cli

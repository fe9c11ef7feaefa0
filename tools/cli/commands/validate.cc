#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"
#include "tools/cli/violation_reports.h"

namespace slipway::cli {
namespace {

class ValidateCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { files_.AddTo(arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(const std::vector<SpecDocument> documents, files_.Load(session.console()));
    for (const SpecDocument& document : documents) {
      const v1::ExperimentSpec& spec = document.verdict.spec();
      PrintWarnings(document.verdict.warnings(), document.source, session.console());
      const std::string verdict =
          absl::StrCat(document.source, ": ", spec.meta().name(), " is valid");
      session.Print(spec, Printable(verdict) + "\n", {.omit_defaults = true});
    }
    return ExitCode::kSuccess;
  }

 private:
  SpecFiles files_;
};

}  // namespace

std::unique_ptr<Command> MakeValidate() { return std::make_unique<ValidateCommand>(); }

}  // namespace slipway::cli

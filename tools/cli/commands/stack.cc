#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "tools/cli/output/inspection.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class StackCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back({"-a,--all", &all_, "Also other threads, launchers and data loaders"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    Console& console = session.console();
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::Experiment experiment,
                     FindExperiment(reference_, SharedName::kTakeUnfinished, *client, console));
    v1::GetStacksRequest request;
    request.set_id(experiment.id());
    ASSIGN_OR_RETURN(const v1::StackReport report, client->Send(request));
    const auto others = std::ranges::count_if(report.stacks(), &v1::Stack::auxiliary);
    const bool all = all_ || others == report.stacks_size();
    const Painter paint = console.painter(Stream::kOut);
    std::string text = DescribeStacks(report.stacks(), all, paint);
    if (!report.summary().empty()) absl::StrAppend(&text, "\n", Printable(report.summary()), "\n");
    session.Print(report, absl::StripPrefix(text, "\n"));
    for (const std::string& warning : report.warnings()) console.Note(warning);
    if (!all && others > 0 && session.format() == Format::kText) {
      console.Note("--all also shows the stacks of other threads and helpers.");
    }
    return report.stacks().empty() ? ExitCode::kUnsuccessful : ExitCode::kSuccess;
  }

 private:
  std::string reference_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeStack() { return std::make_unique<StackCommand>(); }

}  // namespace slipway::cli

#include "common/base/status_macros.h"
#include "tools/cli/output/queues.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class ListTargetsCommand : public Command {
 public:
  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::ListTargetsResponse list, client->Send(v1::ListTargetsRequest()));
    session.Print(list, DescribeTargets(list, session.view()));
    return ExitCode::kSuccess;
  }
};

template <typename Request>
class ChangeTargetCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back({.names = "TARGET",
                         .value = request_.mutable_name(),
                         .help = "Its name",
                         .required = true});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    v1::ListTargetsResponse one;
    ASSIGN_OR_RETURN(*one.add_targets(), client->Send(request_));
    session.Print(one.targets(0), DescribeTargets(one, session.view()));
    return ExitCode::kSuccess;
  }

 private:
  Request request_;
};

}  // namespace

std::unique_ptr<Command> MakeTargetList() { return std::make_unique<ListTargetsCommand>(); }

std::unique_ptr<Command> MakeTargetPause() {
  return std::make_unique<ChangeTargetCommand<v1::PauseTargetRequest>>();
}

std::unique_ptr<Command> MakeTargetResume() {
  return std::make_unique<ChangeTargetCommand<v1::ResumeTargetRequest>>();
}

std::unique_ptr<Command> MakeTargetRetire() {
  return std::make_unique<ChangeTargetCommand<v1::RetireTargetRequest>>();
}

}  // namespace slipway::cli

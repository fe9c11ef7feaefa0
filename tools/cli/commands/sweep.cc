#include <climits>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/output/sweeps.h"
#include "tools/cli/paging.h"
#include "tools/cli/selection.h"
#include "tools/cli/sweep_showing.h"

namespace slipway::cli {
namespace {

class SweepList : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
    arguments.push_back({"--name", request_.mutable_name(), "Only this name", "NAME"});
    arguments.push_back({"-a,--all", &all_, "Show them all, not the newest 50"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    constexpr int kUsualLimit = 50;
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::ListSweepsResponse list,
                     ListUpTo(request_, all_ ? INT_MAX : kUsualLimit, *client));
    session.Print(list, DescribeSweeps(list, session.view()));
    if (list.sweeps().empty() && session.format() == Format::kText) {
      session.console().Note("No sweeps.");
    }
    if (!list.next_page_token().empty()) session.console().Note("--all shows the older ones.");
    return ExitCode::kSuccess;
  }

 private:
  v1::ListSweepsRequest request_;
  bool all_ = false;
};

// A command about one sweep.
class SweepCommand : public Command {
 public:
  SweepCommand(SharedName shared, bool waits) : shared_(shared), waits_(waits) {}

  void AddTo(Arguments& arguments) override {
    arguments.push_back(
        {.names = "SWEEP", .value = &reference_, .help = "A sweep's id or name", .required = true});
  }

  absl::StatusOr<ExitCode> Run(Session& session) final {
    ASSIGN_OR_RETURN(client::Client* const client,
                     waits_ ? session.ConnectForGood() : session.Connect());
    ASSIGN_OR_RETURN(const v1::Sweep sweep,
                     FindSweep(reference_, shared_, *client, session.console()));
    return Act(sweep, session, *client);
  }

 private:
  virtual absl::StatusOr<ExitCode> Act(const v1::Sweep& sweep, Session& session,
                                       client::Client& client) = 0;

  const SharedName shared_;
  const bool waits_;
  std::string reference_;
};

class SweepGet : public SweepCommand {
 public:
  SweepGet() : SweepCommand(SharedName::kTakeNewest, /*waits=*/false) {}

  void AddTo(Arguments& arguments) override {
    SweepCommand::AddTo(arguments);
    arguments.push_back({"--csv", &csv_, "Print the trials for a spreadsheet"});
  }

 private:
  absl::StatusOr<ExitCode> Act(const v1::Sweep& sweep, Session& session,
                               client::Client& client) override {
    if (!csv_) {
      RETURN_IF_ERROR(PrintSweep(sweep, session, client));
      return ExitCode::kSuccess;
    }
    if (session.format() != Format::kText)
      return absl::InvalidArgumentError("give either --csv or -o");
    v1::ListTrialsRequest request;
    request.set_id(sweep.id());
    request.set_csv(true);
    RETURN_IF_ERROR(ForEachPage(request, client, [&session](const v1::ListTrialsResponse& page) {
      session.console().Print(Stream::kOut, page.csv());
    }));
    return ExitCode::kSuccess;
  }

  bool csv_ = false;
};

class SweepWait : public SweepCommand {
 public:
  SweepWait() : SweepCommand(SharedName::kTakeNewest, /*waits=*/true) {}

  void AddTo(Arguments& arguments) override {
    SweepCommand::AddTo(arguments);
    arguments.push_back(
        {"--timeout", &timeout_, "Give up after so long, such as 30m; it goes on", "DURATION"});
  }

 private:
  absl::StatusOr<ExitCode> Act(const v1::Sweep& sweep, Session& session,
                               client::Client& client) override {
    return ShowSweep(sweep.id(), timeout_, session, client);
  }

  absl::Duration timeout_ = absl::InfiniteDuration();
};

class SweepCancel : public SweepCommand {
 public:
  SweepCancel() : SweepCommand(SharedName::kTakeUnfinished, /*waits=*/false) {}

 private:
  absl::StatusOr<ExitCode> Act(const v1::Sweep& sweep, Session& session,
                               client::Client& client) override {
    v1::CancelSweepRequest request;
    request.set_id(sweep.id());
    RETURN_IF_ERROR(client.Send(request).status());
    RETURN_IF_ERROR(ShowSweep(sweep.id(), absl::InfiniteDuration(), session, client).status());
    return ExitCode::kSuccess;
  }
};

class SweepDelete : public SweepCommand {
 public:
  SweepDelete() : SweepCommand(SharedName::kRefuse, /*waits=*/false) {}

 private:
  absl::StatusOr<ExitCode> Act(const v1::Sweep& sweep, Session& session,
                               client::Client& client) override {
    v1::DeleteSweepRequest request;
    request.set_id(sweep.id());
    ASSIGN_OR_RETURN(const v1::Sweep deleted, client.Send(request));
    session.Print(deleted, Printable(absl::StrCat("Deleted ", sweep.name(), " (", sweep.id(),
                                                  "); its experiments stay")) +
                               "\n");
    return ExitCode::kSuccess;
  }
};

}  // namespace

std::unique_ptr<Command> MakeSweepCancel() { return std::make_unique<SweepCancel>(); }
std::unique_ptr<Command> MakeSweepDelete() { return std::make_unique<SweepDelete>(); }
std::unique_ptr<Command> MakeSweepGet() { return std::make_unique<SweepGet>(); }
std::unique_ptr<Command> MakeSweepList() { return std::make_unique<SweepList>(); }
std::unique_ptr<Command> MakeSweepWait() { return std::make_unique<SweepWait>(); }

}  // namespace slipway::cli

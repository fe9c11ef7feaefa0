#include <google/protobuf/struct.pb.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/host_claim.h"
#include "common/base/status_macros.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

class ServerStatusCommand : public Command {
 public:
  absl::StatusOr<ExitCode> Run(Session& session) override {
    const client::OwnServer& server = session.own_server();
    RETURN_IF_ERROR(HostClaim::RequireNoOtherHost(server.data_dir()));
    const std::optional<Endpoints> live = server.Find();
    google::protobuf::Struct report;
    auto& fields = *report.mutable_fields();
    std::string text = live ? absl::StrCat("slipwayd is running, with pid ", live->pid, "\n")
                            : "slipwayd is not running; it starts when a command needs it\n";
    const auto add = [&](const std::string& key, const std::string& value) {
      fields[key].set_string_value(Printable(value));
      absl::StrAppendFormat(&text, "%-9s%s\n", key, Printable(value));
    };
    fields["running"].set_bool_value(live.has_value());
    if (live) {
      fields["pid"].set_number_value(live->pid);
      for (const auto& [protocol, address] : live->addresses) add(protocol, address);
    }
    add("data", server.data_dir());
    add("log", server.log_path());
    session.Print(report, text);
    return live ? ExitCode::kSuccess : ExitCode::kUnsuccessful;
  }
};

class ServerStopCommand : public Command {
 public:
  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(const bool was_running, session.own_server().Stop());
    google::protobuf::Struct report;
    (*report.mutable_fields())["stopped"].set_bool_value(was_running);
    session.Print(report, was_running ? "slipwayd has stopped\n" : "slipwayd was not running\n");
    return ExitCode::kSuccess;
  }
};

}  // namespace

std::unique_ptr<Command> MakeServerStatus() { return std::make_unique<ServerStatusCommand>(); }
std::unique_ptr<Command> MakeServerStop() { return std::make_unique<ServerStopCommand>(); }

}  // namespace slipway::cli

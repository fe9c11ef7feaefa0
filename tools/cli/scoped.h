#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/base/status_macros.h"
#include "common/client/client.h"
#include "tools/cli/output/words.h"
#include "tools/cli/session.h"

// What the commands on secrets and on webhooks have in common.
namespace slipway::cli {

template <typename Request>
void AddScopedName(Request& request, Arguments& arguments) {
  arguments.push_back(
      {.names = "NAME", .value = request.mutable_name(), .help = "Its name", .required = true});
  arguments.push_back({"-n,--namespace", request.mutable_namespace_(),
                       "Its namespace; default: as for a spec", "NAME"});
}

template <typename Request>
class DeleteScopedCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override { AddScopedName(request_, arguments); }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const auto deleted, client->Send(request_));
    session.Print(deleted, "Deleted " + Printable(deleted.name()) + "\n");
    return ExitCode::kSuccess;
  }

 private:
  Request request_;
};

}  // namespace slipway::cli

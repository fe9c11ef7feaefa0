#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/http/client.h"
#include "services/submitter/backend/exec_session.h"

namespace slipway::submitter::kubernetes {

struct RemoteCommand {
  // A GET of the pod's `exec`, with no query.
  http::ClientRequest request;
  std::string container;
  std::vector<std::string> argv;
  bool has_input = false;
  std::optional<TerminalSize> terminal;
  // When the session is given up.
  absl::Time deadline = absl::InfiniteFuture();
};

// Runs it as `kubectl exec` does, over a WebSocket.
absl::StatusOr<std::unique_ptr<ExecSession>> StartRemoteCommand(RemoteCommand command);

}  // namespace slipway::submitter::kubernetes

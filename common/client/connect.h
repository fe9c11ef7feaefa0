#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/client/client.h"
#include "common/client/route.h"

// Where a program that links slipway::client begins.
namespace slipway::client {

// The server that the `slipway` command would use with no flags: that of SLIPWAY_SERVER,
// SLIPWAY_WATCHER, SLIPWAY_TOKEN or SLIPWAY_TOKEN_FILE, and SLIPWAY_TLS, SLIPWAY_TLS_CA_FILE or
// SLIPWAY_PLAINTEXT.
ServerChoice ServerFromEnvironment();

// A client of `server`; nothing is sent yet. With no address it uses the user's own server, and if
// need be starts the slipwayd on PATH. `options.router` is replaced.
absl::StatusOr<std::unique_ptr<Client>> Connect(
    const ServerChoice& server = ServerFromEnvironment(), Client::Options options = {});

}  // namespace slipway::client

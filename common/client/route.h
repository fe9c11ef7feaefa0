#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/client/own_server.h"

namespace slipway::client {

// What the user has said about the server. Any of it may be empty.
struct ServerChoice {
  // HOST:PORT. Default: the user's own server.
  std::string address;
  // The watcher, where it is a service apart. Default: the server.
  std::string watcher_address;
  // Default: the token in the user's data directory, which never leaves this machine.
  std::string token;
  // In place of `token`. It is read for each call, so another program may renew it.
  std::string token_file;
  // Whether `address` and `watcher_address` speak TLS even on loopback. A `tls_ca_file` implies it.
  bool tls = false;
  // The authorities that vouch for them, in PEM. Default: the system's.
  std::string tls_ca_file;
  // Whether they speak no TLS even off loopback. The two above win over it.
  bool plaintext = false;
};

struct Destination {
  std::string address;
  // Empty for none.
  std::string token;
  // Unset for no TLS. Otherwise the authorities in PEM, or empty for the system's.
  std::optional<std::string> authorities;
};

// Where calls go just now.
struct Route {
  Destination experiments;
  Destination watcher;
};

// Asked before every try of a call, because the user's own server comes back on another port.
// Thread-safe.
using Router = std::function<absl::StatusOr<Route>()>;

// With no address chosen, the router starts `own` whenever it is not running.
absl::StatusOr<Router> MakeRouter(const ServerChoice& choice, const OwnServer& own);

// Whether HOST:PORT is on this machine.
bool IsLoopback(const std::string& address);

}  // namespace slipway::client

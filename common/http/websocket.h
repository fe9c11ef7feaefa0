#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/http/client.h"

namespace slipway::http {

// The client's end of a WebSocket with binary messages. libcurl makes the connection, so proxies
// and certificates work as for any request. Calls block. One thread may write while another reads.
class WebSocket {
 public:
  struct Opened {
    // Null if there is none, and then `refusal` says why.
    std::unique_ptr<WebSocket> socket;
    ClientResponse refusal;
  };

  // It takes the URL, the headers and the connection of `request`. The timeout is for the
  // handshake.
  static Opened Open(const ClientRequest& request);

  virtual ~WebSocket() = default;

  // An error once it is closed, or at `deadline`, which closes it.
  virtual absl::StatusOr<std::string> Read(absl::Time deadline) = 0;
  virtual absl::Status Write(const std::string& message) = 0;

  // Closes it, and so ends the calls that wait. Thread-safe.
  virtual void Abort() = 0;
};

}  // namespace slipway::http

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/http/message.h"

// A site's logic runs on one thread, the server's loop, and so takes no locks. Everything here
// is called there, and nothing may block.
namespace slipway::http {

// One request, and the way to answer it: Respond, or else Begin, any number of Writes, and End or
// Abort. It may not be used after that. Once the client has gone, answering does nothing.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual const Request& request() const = 0;

  virtual void Respond(Response response) = 0;

  // Starts a response of unknown length. `head` has no body.
  virtual void Begin(Response head) = 0;

  // Calls `sent` later, once the client has room for more, and never if it has gone. A writer that
  // waits for it holds one piece at most.
  virtual void Write(std::string piece, std::function<void()> sent) = 0;

  virtual void End() = 0;

  // Breaks the connection, so that the client cannot take what it has for the whole.
  virtual void Abort() = 0;

  // Calls `gone` if the client leaves before the answer is complete. Replaces an earlier one.
  virtual void OnGone(std::function<void()> gone) = 0;
};

// What a server serves.
class Site {
 public:
  virtual ~Site() = default;

  virtual void Handle(const std::shared_ptr<Exchange>& exchange) = 0;

  // Words a refusal. `request` holds as much as had arrived.
  virtual Response Refuse(const Request& request, const Refusal& refusal) const = 0;
};

}  // namespace slipway::http

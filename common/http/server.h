#pragma once

#include <functional>
#include <memory>

#include "common/base/file_descriptor.h"
#include "common/http/exchange.h"
#include "common/http/limits.h"
#include "common/net/certificates.h"

namespace slipway::http {

// An HTTP/1.1 server on one thread, its loop. The process must ignore SIGPIPE.
class Server {
 public:
  // For metrics. All are called on the loop.
  struct Observer {
    std::function<void(int status)> on_response = [](int /*status*/) {};
    // The server has ended a connection to protect itself.
    std::function<void(const char* reason)> on_dropped = [](const char* /*reason*/) {};
    std::function<void(size_t open)> on_connections = [](size_t /*open*/) {};
  };

  // Keeps a copy of `listener`. With `certificates`, which must outlive it, it speaks only TLS.
  static std::unique_ptr<Server> Create(const FileDescriptor& listener, const Limits& limits,
                                        const Certificates* certificates, Observer observer);

  virtual ~Server() = default;

  // `site` must last until Stop has returned.
  virtual void Start(Site& site) = 0;

  // Runs `work` on the loop, unless that has ended. Thread-safe.
  virtual void Post(std::function<void()> work) = 0;

  // Takes no more requests, gives answers under way a moment to end, and ends the loop.
  virtual void Stop() = 0;
};

}  // namespace slipway::http

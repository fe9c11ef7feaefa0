#pragma once

#include <functional>
#include <memory>

#include "common/base/file_descriptor.h"
#include "common/net/certificates.h"
#include "gateway/http/exchange.h"
#include "gateway/http/limits.h"

namespace prometheus {
class Registry;
}

namespace slipway::gateway {

// An HTTP/1.1 server on one thread, its loop. The process must ignore SIGPIPE.
class Server {
 public:
  // Keeps a copy of `listener`. With `certificates`, which must outlive it, it speaks only TLS.
  static std::unique_ptr<Server> Create(const FileDescriptor& listener, const Limits& limits,
                                        prometheus::Registry& metrics,
                                        const Certificates* certificates = nullptr);

  virtual ~Server() = default;

  // `site` must last until Stop has returned.
  virtual void Start(Site& site) = 0;

  // Runs `work` on the loop, unless that has ended. Thread-safe.
  virtual void Post(std::function<void()> work) = 0;

  // Takes no more requests, gives answers under way a moment to end, and ends the loop.
  virtual void Stop() = 0;
};

}  // namespace slipway::gateway

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/time/time.h"
#include "gateway/rpc/services.h"

namespace grpc {
class ChannelInterface;
}

namespace prometheus {
class Registry;
}

namespace slipway::gateway {

// Services over gRPC channels. It polls a completion queue on a thread of its own, because the
// threads behind gRPC 1.51's callback API sleep for 100 ms after each idle second.
class GrpcServices : public Services {
 public:
  struct Options {
    // By the full name of the service.
    std::map<std::string, std::shared_ptr<grpc::ChannelInterface>> channels;
    absl::Duration unary_timeout;
    int max_streams = 0;
    // Runs work on the server's loop, from any thread.
    std::function<void(std::function<void()>)> post;
  };

  static std::unique_ptr<GrpcServices> Create(Options options, prometheus::Registry& metrics);

  // Ends every stream, open or yet to come, with UNAVAILABLE. Call it on the loop.
  virtual void EndStreams() = 0;

  // Cancels what is left, and ends the thread. Call it once the loop has ended, and before the loop
  // is destroyed, which in turn must be before this is.
  virtual void Stop() = 0;
};

}  // namespace slipway::gateway

#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace grpc {
class ServerBuilder;
class Service;
}  // namespace grpc

namespace slipway {

// One of Slipway's services, as a Host runs it: alone in its own program, or beside the others in
// slipwayd.
class Component {
 public:
  virtual ~Component() = default;

  // The gRPC services to register. They live as long as the component.
  virtual std::vector<grpc::Service*> services() { return {}; }

  // For a service of gRPC's asynchronous API, which brings completion queues of its own.
  virtual void AddQueues(grpc::ServerBuilder& /*builder*/) {}
  // Waits for the last calls on those queues. The server has shut down by now.
  virtual void DrainQueues() {}

  // Starts background work. The server runs by now, so handlers may already have been called.
  virtual absl::Status Start() { return absl::OkStatus(); }

  // Ends background work and open streams; calls may still arrive afterwards. Components stop in
  // the reverse of the order in which they were added.
  virtual void Stop() {}

  // Whether it has work that an idle exit would interrupt. Thread-safe.
  virtual bool busy() const { return false; }

  // Whether a disk that it writes to has too little room for all that it should keep. Thread-safe.
  virtual bool disk_is_low() const { return false; }

  // Addresses that it listens on by itself, by protocol, once started.
  virtual std::map<std::string, std::string> addresses() const { return {}; }
};

}  // namespace slipway

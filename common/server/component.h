#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace grpc {
class Service;
}

namespace slipway {

// One of Slipway's services, as a Host runs it: alone in its own program, or beside the others in
// slipwayd.
class Component {
 public:
  virtual ~Component() = default;

  // The gRPC services to register. They live as long as the component.
  virtual std::vector<grpc::Service*> services() { return {}; }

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

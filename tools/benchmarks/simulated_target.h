#pragma once

#include <grpcpp/server.h>

#include <memory>
#include <string>

namespace slipway::bench {

// A submitter in this process, on a free port. Its jobs run nothing: each starts at once, and
// succeeds after as many milliseconds as its `cmd` says, unless it is stopped.
class SimulatedTarget {
 public:
  // `pool` is what it has, such as "cpu=120".
  explicit SimulatedTarget(const std::string& pool);
  ~SimulatedTarget();

  const std::string& address() const { return address_; }
  int succeeded() const;
  int stopped() const;

 private:
  class Service;

  const std::unique_ptr<Service> service_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

}  // namespace slipway::bench

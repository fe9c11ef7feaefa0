#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/client.h"
#include "common/host/endpoints.h"
#include "tools/benchmarks/scenario.h"

namespace slipway::bench {

// A slipwayd on free ports, in the scenario's directory. It ends with this object or this process.
class ScratchServer {
 public:
  // Returns once it has answered a call.
  static absl::StatusOr<std::unique_ptr<ScratchServer>> Start(
      const Setup& setup, const std::vector<std::string>& flags = {});
  ~ScratchServer();

  // From the start of the process to its first answer.
  absl::Duration time_to_ready() const { return time_to_ready_; }
  const Endpoints& endpoints() const { return endpoints_; }
  const std::string& token() const { return token_; }
  client::Client& client() { return *client_; }

  absl::StatusOr<double> ResidentMegabytes() const;

 private:
  explicit ScratchServer(int pid) : pid_(pid) {}

  absl::Status Connect(const std::string& data_dir, const std::string& log_path);

  int pid_;  // 0 once it has been waited for.
  absl::Duration time_to_ready_;
  Endpoints endpoints_;
  std::string token_;
  std::unique_ptr<client::Client> client_;
};

}  // namespace slipway::bench

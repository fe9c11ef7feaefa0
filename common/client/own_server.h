#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "common/net/endpoints.h"

namespace slipway::client {

// The user's own slipwayd: the one that serves their data directory.
class OwnServer {
 public:
  // `data_dir` is absolute. `program` is the slipwayd to start: an absolute path, or a name on
  // PATH.
  OwnServer(std::string data_dir, std::string program)
      : data_dir_(std::move(data_dir)), program_(std::move(program)) {}

  const std::string& data_dir() const { return data_dir_; }
  std::string token_path() const { return data_dir_ + "/token"; }
  std::string log_path() const { return data_dir_ + "/slipwayd.log"; }

  // Nothing unless it runs on this machine, and is ready.
  std::optional<Endpoints> Find() const;

  // Starts it in the background if need be, and waits until it is ready. Of callers that race, in
  // any process, one starts it. UNAVAILABLE, with the end of its log, if it exits instead.
  absl::StatusOr<Endpoints> FindOrStart() const;

  // Asks it to shut down, and waits until it has. Its jobs go on. Says whether it was running.
  absl::StatusOr<bool> Stop() const;

 private:
  std::string endpoints_path() const { return EndpointsPath(data_dir_, "slipwayd"); }
  absl::StatusOr<Endpoints> Start() const;

  std::string data_dir_;
  std::string program_;
};

}  // namespace slipway::client

#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"

// A server that is ready notes its addresses in DATA_DIR/PROGRAM.json, such as
// {"pid": 7, "grpc": "127.0.0.1:50051", "metrics": "127.0.0.1:9464"}, and locks that file until it
// exits. That is how clients find ports chosen by the system, and tell a live server from the file
// of a dead one.
namespace slipway {

struct Endpoints {
  int pid = 0;
  // By protocol.
  std::map<std::string, std::string> addresses;
};

std::string EndpointsPath(const std::string& data_dir, const std::string& program);

// The file counts as live while the descriptor is open.
absl::StatusOr<FileDescriptor> PublishEndpoints(const std::string& path,
                                                const Endpoints& endpoints);

// Nothing unless the process that wrote the file still runs.
std::optional<Endpoints> FindLiveEndpoints(const std::string& path);

}  // namespace slipway

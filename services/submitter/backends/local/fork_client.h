#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "services/submitter/supervisor/protocol.h"

namespace slipway::submitter::local {

// Gets supervisors from a fork server (see fork_server.h), which it starts when it first needs one
// and again if that has died. Supervisors outlive both. Not thread-safe.
class ForkClient {
 public:
  ForkClient() = default;
  ForkClient(const ForkClient&) = delete;
  ForkClient& operator=(const ForkClient&) = delete;
  ~ForkClient() { StopServer(); }

  // Returns the supervisor's pidfd, which is not valid if this process had no room for it; the
  // supervisor then runs all the same. After an error none runs. The first of `arguments` is the
  // program's path. `journal` is locked.
  absl::StatusOr<FileDescriptor> Fork(const std::vector<std::string>& arguments,
                                      const Instructions& instructions, int journal);

 private:
  absl::Status StartServer(const std::string& program);
  void StopServer();

  // Zero while there is none.
  pid_t server_ = 0;
  FileDescriptor socket_;
};

}  // namespace slipway::submitter::local

#pragma once

#include <prometheus/collectable.h>

#include <thread>
#include <vector>

#include "common/base/file_descriptor.h"
#include "common/net/certificates.h"

namespace slipway {

// Serves /metrics over TLS, one request a connection. Debian's build of the metrics library's own
// server cannot: it looks for OpenSSL under the names of its development package, and would not
// take up a new certificate. The process must ignore SIGPIPE.
class TlsExposer {
 public:
  // Both references must outlive it.
  TlsExposer(FileDescriptor listener, const Certificates& certificates,
             const prometheus::Collectable& metrics);
  ~TlsExposer();

 private:
  void AcceptScrapers() const;
  void Answer(int client) const;

  const FileDescriptor listener_;
  // Readable once it is time to stop.
  const FileDescriptor stop_;
  const Certificates& certificates_;
  const prometheus::Collectable& metrics_;
  std::vector<std::thread> threads_;
};

}  // namespace slipway

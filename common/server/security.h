#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/auth/identities.h"
#include "common/net/certificates.h"
#include "common/server/gate.h"
#include "common/server/host.h"

namespace slipway {

// A server's tokens, keys and certificates, and the gate that uses them.
struct Security {
  // Refuses settings and files that are bad at the start. `metrics` must outlive the result.
  static absl::StatusOr<Security> Load(const HostOptions& options, prometheus::Registry& metrics);

  // Takes up changed files, and ends the streams that have lost their rights.
  void Refresh();

  std::string root_token;
  std::unique_ptr<Identities> identities;
  std::unique_ptr<Certificates> certificates;
  std::unique_ptr<Gate> gate;
};

}  // namespace slipway

#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/http/client.h"
#include "services/submitter/backends/kubernetes/client/kubeconfig.h"

namespace slipway::submitter::kubernetes {

struct Credentials {
  std::string token;
  std::shared_ptr<const http::ConnectionSettings> connection;
  // When to fetch them again.
  absl::Time expiry;
};

// Reads the files of `access` and runs its plugin. That can take a minute, unless `stop` ends it.
absl::StatusOr<Credentials> FetchCredentials(const ClusterAccess& access,
                                             const std::stop_token& stop);

}  // namespace slipway::submitter::kubernetes

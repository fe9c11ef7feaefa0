#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/http/limits.h"
#include "common/server/host.h"

namespace slipway::gateway {

struct Options {
  // Empty for no gateway.
  std::string http_listen = "127.0.0.1:8080";
  std::vector<std::string> allowed_hosts;
  http::Limits limits;
  int max_streams = 4096;
  // The deadline of a unary call whose caller sets none.
  absl::Duration call_timeout = absl::Minutes(1);

  // The services' addresses. Empty for this process.
  std::string experiment;
  std::string validator;
  std::string watcher;

  void AddTo(Flags& flags);
};

// The REST API. Add it last, so that it stops while the services still answer.
absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options);

}  // namespace slipway::gateway

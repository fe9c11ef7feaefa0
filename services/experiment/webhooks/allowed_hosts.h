#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/http/origin.h"

namespace slipway::experiment {

// The hosts that webhooks may call.
class AllowedHosts {
 public:
  // A pattern is HOST, HOST:PORT, *.DOMAIN or *. With none, any host is allowed unless the server
  // `has_users`.
  static absl::StatusOr<AllowedHosts> Parse(std::vector<std::string> patterns, bool has_users);

  // The error says why not, for the field "url".
  absl::Status Check(const http::Origin& origin) const;

 private:
  std::vector<std::string> patterns_;
};

}  // namespace slipway::experiment

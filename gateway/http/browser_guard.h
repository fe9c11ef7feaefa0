#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/net/listen_address.h"
#include "gateway/http/types.h"

namespace slipway::gateway {

// Keeps other sites' pages from using a visitor's browser to reach the API, which matters most
// where callers need no token.
class BrowserGuard {
 public:
  // `names` are the server's DNS names, in any letter case; "*" stands for all.
  BrowserGuard(const ListenAddress& listening, const std::vector<std::string>& names);

  std::optional<Refusal> Check(const Request& request) const;

 private:
  bool IsOwnHost(absl::string_view header) const;

  bool on_loopback_;
  std::vector<std::string> names_;
};

}  // namespace slipway::gateway

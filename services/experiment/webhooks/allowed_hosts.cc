#include "services/experiment/webhooks/allowed_hosts.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/base/wording.h"
#include "common/spec/violations.h"

namespace slipway::experiment {

absl::StatusOr<AllowedHosts> AllowedHosts::Parse(std::vector<std::string> patterns,
                                                 bool has_users) {
  for (std::string& pattern : patterns) {
    absl::AsciiStrToLower(&pattern);
    const absl::string_view host = absl::StripPrefix(pattern, "*.");
    if (pattern != "*" && (host.find_first_of("/@?#") != host.npos ||
                           !http::Origin::Of(absl::StrCat("http://", host)))) {
      return absl::InvalidArgumentError(absl::StrCat("--webhook-host: ", Quote(pattern),
                                                     " must be HOST, HOST:PORT, *.DOMAIN or *"));
    }
  }
  if (patterns.empty() && !has_users) patterns = {"*"};
  AllowedHosts hosts;
  hosts.patterns_ = std::move(patterns);
  return hosts;
}

absl::Status AllowedHosts::Check(const http::Origin& origin) const {
  const std::string with_port = absl::StrCat(origin.host, ":", origin.port);
  const auto allows = [&](absl::string_view pattern) {
    if (!absl::ConsumePrefix(&pattern, "*")) return pattern == origin.host || pattern == with_port;
    return absl::EndsWith(origin.host, pattern) || absl::EndsWith(with_port, pattern);
  };
  if (std::ranges::any_of(patterns_, allows)) return absl::OkStatus();
  return BadRequest("url",
                    absl::StrCat("this server may not call ", with_port, "; its admin allows ",
                                 patterns_.empty() ? "no host" : absl::StrJoin(patterns_, ", "),
                                 " (--webhook-host)"));
}

}  // namespace slipway::experiment

#include "gateway/http/browser_guard.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace slipway::gateway {
namespace {

constexpr size_t kMaxQuotedBytes = 100;

bool IsIpAddress(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool IsFromAnotherSite(const Request& request) {
  if (absl::string_view origin = request.Header("origin"); !origin.empty()) {
    if (!absl::ConsumePrefix(&origin, "http://") && !absl::ConsumePrefix(&origin, "https://")) {
      return true;
    }
    return !absl::EqualsIgnoreCase(origin, request.Header("host"));
  }
  // A page's images and scripts are fetched with no Origin. Following a link here is harmless.
  return absl::EndsWith(request.Header("sec-fetch-site"), "-site") &&
         (request.method != "GET" || request.Header("sec-fetch-dest") != "document");
}

// A page may send a form, plain text or an untyped body to any site without asking it first.
bool HasSafeBody(const Request& request) {
  const BodyFormat format = request.format();
  if (format == BodyFormat::kJson || format == BodyFormat::kYaml) return true;
  return request.body.empty() && (format == BodyFormat::kUndeclared || request.method == "GET");
}

}  // namespace

BrowserGuard::BrowserGuard(const ListenAddress& listening, const std::vector<std::string>& names)
    : on_loopback_(listening.IsLoopback()), names_(names) {
  names_.push_back(listening.host);
}

std::optional<Refusal> BrowserGuard::Check(const Request& request) const {
  const absl::string_view host = request.Header("host");
  if (!IsOwnHost(host)) {
    return Refusal{403, absl::PermissionDeniedError(absl::StrCat(
                            "Host \"", Abridge(host, kMaxQuotedBytes),
                            "\" is not a name of this server; if it is meant to be, add the name "
                            "with --http-allowed-host"))};
  }
  if (IsFromAnotherSite(request)) {
    return Refusal{403,
                   absl::PermissionDeniedError(
                       "a page of another origin may not call this API: Origin must be absent, "
                       "or name the same host and port as Host")};
  }
  if (!HasSafeBody(request)) {
    return Refusal{415,
                   absl::InvalidArgumentError(absl::StrCat(
                       "Content-Type \"", Abridge(request.Header("content-type"), kMaxQuotedBytes),
                       "\" is not accepted; send application/json or application/yaml"))};
  }
  return std::nullopt;
}

// A page can point a DNS name of its own at this server, but cannot do so with an IP address.
bool BrowserGuard::IsOwnHost(absl::string_view header) const {
  if (header.empty()) return true;  // Not a browser.
  absl::StatusOr<ListenAddress> address = ListenAddress::Parse(header);
  if (!address.ok()) address = ListenAddress::Parse(absl::StrCat(header, ":80"));
  if (!address.ok()) return false;
  if (address->IsLoopback() || (!on_loopback_ && IsIpAddress(address->host))) return true;
  return std::ranges::any_of(names_, [&address](const std::string& name) {
    return name == "*" || absl::EqualsIgnoreCase(name, address->host);
  });
}

}  // namespace slipway::gateway

#pragma once

#include <optional>
#include <string>

namespace slipway::http {

// Where a URL leads, as the HTTP client reads it.
struct Origin {
  // Nothing unless it is an http:// or https:// URL.
  static std::optional<Origin> Of(const std::string& url);

  bool IsLoopback() const;
  // Whether what is sent there can be read by nobody on the way.
  bool IsSecure() const { return has_tls || IsLoopback(); }

  // "https://host:8443", with no port where it is the scheme's own.
  std::string ToString() const;

  bool has_tls = false;
  // In lower case. An IPv6 address has its brackets.
  std::string host;
  std::string port;
};

}  // namespace slipway::http

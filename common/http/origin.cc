#include "common/http/origin.h"

#include <curl/curl.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/owned.h"
#include "common/net/listen_address.h"

namespace slipway::http {

std::optional<Origin> Origin::Of(const std::string& url) {
  const Owned<CURLU, curl_url_cleanup> parsed(curl_url());
  if (!std::ranges::all_of(url, absl::ascii_isgraph) ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&parsed](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const Owned<char, curl_free> owned(text);
    return absl::AsciiStrToLower(absl::NullSafeStringView(text));
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  Origin origin{scheme == "https", part(CURLUPART_HOST), part(CURLUPART_PORT)};
  const bool is_plain_host = origin.host.find_first_not_of(
                                 "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") == std::string::npos;
  if ((scheme != "http" && scheme != "https") || !is_plain_host) return std::nullopt;
  return origin;
}

bool Origin::IsLoopback() const {
  const absl::StatusOr<ListenAddress> address = ListenAddress::Parse(host + ":0");
  return address.ok() && address->IsLoopback();
}

std::string Origin::ToString() const {
  const bool is_usual = port == (has_tls ? "443" : "80");
  return absl::StrCat(has_tls ? "https://" : "http://", host, is_usual ? "" : ":" + port);
}

}  // namespace slipway::http

#include "common/http/curl_options.h"

namespace slipway::http {
namespace {

constexpr long kConnectSeconds = 10;
// TCP keep-alive is what ends a quiet stream whose server has gone.
constexpr long kKeepAliveIdleSeconds = 30;
constexpr long kKeepAliveIntervalSeconds = 5;

void SetBlob(CURL* easy, CURLoption option, const std::string& pem) {
  if (pem.empty()) return;
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  curl_easy_setopt(easy, option, &blob);
}

}  // namespace

StringList MakeList(const std::vector<std::string>& items) {
  curl_slist* list = nullptr;
  for (const std::string& item : items) list = curl_slist_append(list, item.c_str());
  return {list, curl_slist_free_all};
}

StringList SetConnection(CURL* easy, const ConnectionSettings& connection) {
  if (!connection.authority.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
  if (!connection.authority_file.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, connection.authority_file.c_str());
  }
  SetBlob(easy, CURLOPT_CAINFO_BLOB, connection.authority);
  SetBlob(easy, CURLOPT_SSLCERT_BLOB, connection.client_certificate);
  SetBlob(easy, CURLOPT_SSLKEY_BLOB, connection.client_key);
  if (connection.skip_verification) {
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!connection.proxy.empty()) curl_easy_setopt(easy, CURLOPT_PROXY, connection.proxy.c_str());
  if (connection.bypass_proxy) curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, kKeepAliveIdleSeconds);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, kKeepAliveIntervalSeconds);
  StringList connect_to = MakeList({connection.connect_to});
  if (!connection.connect_to.empty()) curl_easy_setopt(easy, CURLOPT_CONNECT_TO, connect_to.get());
  return connect_to;
}

void InitializeCurl() {
  [[maybe_unused]] static const auto kOnce = curl_global_init(CURL_GLOBAL_DEFAULT);
}

}  // namespace slipway::http

#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>
#include <vector>

#include "common/http/client.h"

// What the HTTP client and the WebSocket client both ask of libcurl.
namespace slipway::http {

void InitializeCurl();

using StringList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;
StringList MakeList(const std::vector<std::string>& items);

// `connection` and the result must outlive the transfer.
[[nodiscard]] StringList SetConnection(CURL* easy, const ConnectionSettings& connection);

}  // namespace slipway::http

#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/event/event_loop.h"

// The HTTP client, on libcurl.
namespace slipway::http {

inline constexpr int kOk = 200;
inline constexpr int kBadRequest = 400;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kTimeout = 408;
inline constexpr int kConflict = 409;
inline constexpr int kGone = 410;
inline constexpr int kTooManyRequests = 429;
inline constexpr int kServerError = 500;

// How to reach a server. Certificates and keys are PEM.
struct ConnectionSettings {
  // With both empty, the system's authorities vouch for the server.
  std::string authority;
  std::string authority_file;
  bool skip_verification = false;
  std::string client_certificate;
  std::string client_key;
  // "::host:port" to connect there, whichever host the URL and so the certificate name.
  std::string connect_to;
  // Empty for the one that the environment names.
  std::string proxy;
  bool bypass_proxy = false;
};

struct ClientRequest {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  std::shared_ptr<const ConnectionSettings> connection;
  // For the whole exchange. Zero for none.
  absl::Duration timeout;
  // A longer answer counts as none.
  size_t max_body_bytes = std::numeric_limits<size_t>::max();
  // If set, takes the body of a 200 as it arrives. Not for Fetch.
  std::function<void(absl::string_view)> on_data;
};

struct ClientResponse {
  // Zero if no whole answer came, and then `body` says why.
  int code = 0;
  std::string body;
  // Zero if the server named no time.
  absl::Duration retry_after;
  // False if not a byte of the request left this process.
  bool sent = false;
};

// Makes one request, and waits for the answer.
ClientResponse Fetch(ClientRequest request);

// Makes any number of requests at once, on the thread of a loop. It is destroyed after that loop
// has stopped, and before the loop is destroyed.
class Client {
 public:
  explicit Client(EventLoop& loop);
  ~Client();

  // `on_done` runs later, never within this call.
  [[nodiscard]] OperationHandle Send(ClientRequest request,
                                     std::function<void(ClientResponse)> on_done);

 private:
  class Multi;
  class Exchange;

  const std::shared_ptr<Multi> multi_;
};

}  // namespace slipway::http

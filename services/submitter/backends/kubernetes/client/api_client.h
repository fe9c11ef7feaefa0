#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/base/backoff.h"
#include "common/http/client.h"
#include "services/submitter/backends/kubernetes/client/credentials.h"
#include "services/submitter/backends/kubernetes/client/kubeconfig.h"

namespace slipway::submitter::kubernetes {

// For a request that the API server has failed, or a watch that has broken.
inline constexpr BackoffPolicy kApiBackoff = {absl::Milliseconds(250), absl::Seconds(16), 0.4};

struct ApiRequest {
  std::string method = "GET";
  std::string path;
  std::map<std::string, std::string> query;
  std::string body;
  std::string content_type = "application/json";
  // Zero for none.
  absl::Duration timeout = absl::Seconds(60);
  // Under the rate limit it yields to all others, so that a flood of new jobs delays no stop.
  bool yields = false;
  // If set, takes the body of a success as it arrives.
  std::function<void(absl::string_view)> on_data;
};

struct ApiResponse {
  // Zero if no whole answer came.
  int code = 0;
  // Of a success.
  std::string body;
  // Of a failure, for people: the server's words, or why there are none.
  std::string message;
  // Of a failure: whether the server may have carried out the request all the same.
  bool in_doubt = false;

  bool ok() const { return code / 100 == 2; }
  // Whether the same request may do better later.
  bool transient() const;
};

ApiResponse Interpret(http::ClientResponse http);
std::string EscapeInUrl(const std::string& text);

// Calls an API server with fresh credentials and under a rate limit. It repeats a request only
// where the server has said that it did nothing: after a 401, a 429, or with Retry-After.
// It lives on the loop's thread, and is destroyed after the loop has stopped.
class ApiClient {
 public:
  struct Options {
    double requests_per_second = 50;
    int burst = 100;
    // Hears of every exchange: its verb (WATCH for a watch) and its code.
    std::function<void(const std::string& verb, int code)> count;
  };
  using Callback = std::function<void(const ApiResponse&)>;

  ApiClient(EventLoop& loop, ClusterAccess access, Options options);

  // `on_done` runs later, never within this call.
  [[nodiscard]] OperationHandle Call(ApiRequest request, Callback on_done);

  // Whether the request of a handle from Call is on its way, so that dropping the handle would
  // leave its effect unknown.
  static bool InFlight(const OperationHandle& call);

  // `request` as it would be sent at present, for a connection that the caller makes itself. Only
  // after a call has succeeded.
  http::ClientRequest Prepare(const ApiRequest& request) const;

  EventLoop& loop() const { return loop_; }

 private:
  struct Exchange;
  using Queue = std::deque<std::weak_ptr<Exchange>>;

  void Enqueue(const std::shared_ptr<Exchange>& exchange);
  std::shared_ptr<Exchange> Dequeue();
  void SendQueued();
  void Send(const std::shared_ptr<Exchange>& exchange);
  void OnResponse(const std::shared_ptr<Exchange>& exchange, http::ClientResponse response);
  void OnCredentials(const absl::StatusOr<Credentials>& credentials);

  EventLoop& loop_;
  http::Client http_{loop_};
  const ClusterAccess access_;
  const Options options_;

  Queue urgent_;
  Queue yielding_;
  // A token bucket.
  double allowance_;
  std::chrono::steady_clock::time_point refilled_ = std::chrono::steady_clock::now();
  OperationHandle refill_timer_;

  Credentials credentials_{.expiry = absl::InfinitePast()};
  // Runs only while credentials are fetched, so that a slow plugin holds up no stream.
  std::jthread fetcher_;
};

}  // namespace slipway::submitter::kubernetes

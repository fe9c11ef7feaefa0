#include "services/submitter/backends/kubernetes/client/api_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/text.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr int kMaxDeferrals = 10;
constexpr absl::Duration kMaxRetryAfter = absl::Minutes(1);
constexpr size_t kMaxErrorBytes = 1500;

std::string Url(const std::string& server, const ApiRequest& request) {
  std::string url = server + request.path;
  const char* separator = "?";
  for (const auto& [name, value] : request.query) {
    absl::StrAppend(&url, std::exchange(separator, "&"), name, "=", EscapeInUrl(value));
  }
  return url;
}

}  // namespace

std::string EscapeInUrl(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return escaped.get();
}

ApiResponse Interpret(http::ClientResponse http) {
  ApiResponse response{.code = http.code};
  if (response.ok()) {
    response.body = std::move(http.body);
    return response;
  }
  response.in_doubt = http.sent && (http.code == 0 || http.code == http::kTimeout ||
                                    http.code >= http::kServerError);
  std::string words = Text(ParseJson(http.body), {"message"});
  if (http.code == 0) {
    words = "cannot reach the Kubernetes API server: " + http.body;
  } else if (http.code == http::kUnauthorized) {
    words = "the Kubernetes API server does not accept the submitter's credentials (Unauthorized)";
  } else if (words.empty()) {
    words = absl::StrCat("HTTP ", http.code, ": ", absl::StripAsciiWhitespace(http.body));
  }
  response.message = Abridge(words, kMaxErrorBytes);
  return response;
}

bool ApiResponse::transient() const {
  return code == 0 || code == http::kUnauthorized || code == http::kTimeout ||
         code == http::kTooManyRequests || code >= http::kServerError;
}

struct ApiClient::Exchange {
  ApiRequest request;
  Callback on_done;
  int deferrals = 0;
  bool reauthenticated = false;
  bool in_flight = false;
  // Of the credentials that it was last sent with.
  std::shared_ptr<const http::ConnectionSettings> connection;
  // The transfer, or the wait before the next.
  OperationHandle step;
};

ApiClient::ApiClient(EventLoop& loop, ClusterAccess access, Options options)
    : loop_(loop),
      access_(std::move(access)),
      options_(std::move(options)),
      allowance_(options_.burst) {}

OperationHandle ApiClient::Call(ApiRequest request, Callback on_done) {
  auto exchange = std::make_shared<Exchange>(Exchange{std::move(request), std::move(on_done)});
  Enqueue(exchange);
  return exchange;
}

bool ApiClient::InFlight(const OperationHandle& call) {
  return call && std::static_pointer_cast<Exchange>(call)->in_flight;
}

void ApiClient::Enqueue(const std::shared_ptr<Exchange>& exchange) {
  (exchange->request.yields ? yielding_ : urgent_).push_back(exchange);
  if (!refill_timer_) SendQueued();
}

std::shared_ptr<ApiClient::Exchange> ApiClient::Dequeue() {
  for (Queue* queue : {&urgent_, &yielding_}) {
    while (!queue->empty()) {
      std::shared_ptr<Exchange> exchange = queue->front().lock();
      queue->pop_front();
      if (exchange) return exchange;
    }
  }
  return nullptr;
}

void ApiClient::SendQueued() {
  refill_timer_ = nullptr;
  if (fetcher_.joinable() || (urgent_.empty() && yielding_.empty())) return;
  if (absl::Now() >= credentials_.expiry) {
    fetcher_ = std::jthread([this](const std::stop_token& stop) {
      loop_.Post([this, fetched = FetchCredentials(access_, stop)] { OnCredentials(fetched); });
    });
    return;
  }

  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> idle = now - std::exchange(refilled_, now);
  allowance_ =
      std::min<double>(options_.burst, allowance_ + idle.count() * options_.requests_per_second);
  for (; allowance_ >= 1; allowance_ -= 1) {
    const std::shared_ptr<Exchange> exchange = Dequeue();
    if (!exchange) return;
    Send(exchange);
  }
  refill_timer_ = loop_.After(absl::Seconds((1 - allowance_) / options_.requests_per_second),
                              [this] { SendQueued(); });
}

void ApiClient::OnCredentials(const absl::StatusOr<Credentials>& credentials) {
  fetcher_.join();
  if (credentials.ok()) {
    credentials_ = *credentials;
    SendQueued();
    return;
  }
  const ApiResponse failure{.message = Abridge(credentials.status().message(), kMaxErrorBytes)};
  for (const Queue& queue : {std::exchange(urgent_, {}), std::exchange(yielding_, {})}) {
    for (const auto& waiting : queue) {
      if (const auto exchange = waiting.lock()) exchange->on_done(failure);
    }
  }
}

http::ClientRequest ApiClient::Prepare(const ApiRequest& request) const {
  http::ClientRequest http{
      .method = request.method,
      .url = Url(access_.server, request),
      .headers = {"User-Agent: slipway", "Accept: application/json, */*", "Expect:"},
      .body = request.body,
      .connection = credentials_.connection,
      .timeout = request.timeout,
      .on_data = request.on_data};
  if (!request.body.empty()) http.headers.push_back("Content-Type: " + request.content_type);
  if (!credentials_.token.empty()) {
    http.headers.push_back("Authorization: Bearer " + credentials_.token);
  }
  return http;
}

void ApiClient::Send(const std::shared_ptr<Exchange>& exchange) {
  exchange->in_flight = true;
  exchange->connection = credentials_.connection;
  // The exchange owns its step, so it is alive whenever the step calls back.
  exchange->step =
      http_.Send(Prepare(exchange->request),
                 [this, self = std::weak_ptr(exchange)](http::ClientResponse response) {
                   OnResponse(self.lock(), std::move(response));
                 });
}

void ApiClient::OnResponse(const std::shared_ptr<Exchange>& exchange,
                           http::ClientResponse response) {
  exchange->step = nullptr;
  exchange->in_flight = false;
  if (options_.count) {
    const ApiRequest& request = exchange->request;
    options_.count(request.query.contains("watch") ? "WATCH" : request.method, response.code);
  }
  if (response.code == http::kUnauthorized && !std::exchange(exchange->reauthenticated, true)) {
    if (credentials_.connection == exchange->connection) credentials_.expiry = absl::InfinitePast();
    Enqueue(exchange);
    return;
  }
  const bool deferred =
      response.code == http::kTooManyRequests ||
      (response.code >= http::kServerError && response.retry_after > absl::ZeroDuration());
  if (deferred && ++exchange->deferrals <= kMaxDeferrals) {
    exchange->step = loop_.After(std::clamp(response.retry_after, absl::Seconds(1), kMaxRetryAfter),
                                 [this, self = std::weak_ptr(exchange)] { Enqueue(self.lock()); });
    return;
  }
  exchange->on_done(Interpret(std::move(response)));
}

}  // namespace slipway::submitter::kubernetes

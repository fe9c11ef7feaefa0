#include "common/http/client.h"

// For curl_multi_socket_all; see Multi::Perform.
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>

#include <array>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/http/curl_options.h"

namespace slipway::http {

// One request as libcurl holds it, and what has arrived of the answer.
class Transfer {
 public:
  // `on_readable` is called, inside libcurl, when there is new data for the request's `on_data`.
  explicit Transfer(ClientRequest request, std::function<void()> on_readable = nullptr)
      : request_(std::move(request)),
        on_readable_(std::move(on_readable)),
        headers_(MakeList(request_.headers)),
        connect_to_(SetConnection(easy_, *request_.connection)) {
    curl_easy_setopt(easy_, CURLOPT_URL, request_.url.c_str());
    curl_easy_setopt(easy_, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    curl_easy_setopt(easy_, CURLOPT_HTTPHEADER, headers_.get());
    if (!request_.body.empty()) curl_easy_setopt(easy_, CURLOPT_POSTFIELDS, request_.body.c_str());
    curl_easy_setopt(easy_, CURLOPT_TIMEOUT_MS, absl::ToInt64Milliseconds(request_.timeout));
    // Over TLS, wait to share an HTTP/2 connection rather than open one for each request.
    curl_easy_setopt(easy_, CURLOPT_PIPEWAIT, request_.url.starts_with("https") ? 1L : 0L);
    curl_easy_setopt(easy_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy_, CURLOPT_ERRORBUFFER, error_.data());
    curl_easy_setopt(easy_, CURLOPT_WRITEFUNCTION, &Transfer::OnWrite);
    curl_easy_setopt(easy_, CURLOPT_WRITEDATA, this);
  }
  ~Transfer() { curl_easy_cleanup(easy_); }

  CURL* easy() const { return easy_; }

  void DeliverData() { request_.on_data(std::exchange(received_, {})); }

  ClientResponse Finish(CURLcode result) {
    if (received_.size() > request_.max_body_bytes) {
      return {.body = absl::StrCat("the answer is larger than ", request_.max_body_bytes, " bytes"),
              .sent = true};
    }
    if (result != CURLE_OK) {
      long bytes_sent = 0;
      curl_easy_getinfo(easy_, CURLINFO_REQUEST_SIZE, &bytes_sent);
      return {.body = error_.front() != '\0' ? error_.data() : curl_easy_strerror(result),
              .sent = bytes_sent > 0};
    }
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &retry_after);
    return {code(), std::move(received_), absl::Seconds(retry_after), /*sent=*/true};
  }

 private:
  static size_t OnWrite(char* bytes, size_t /*one*/, size_t count, void* context) {
    auto& self = *static_cast<Transfer*>(context);
    if (count > 0 && self.received_.empty() && self.request_.on_data && self.code() == kOk) {
      self.on_readable_();
    }
    self.received_.append(bytes, count);
    return self.received_.size() <= self.request_.max_body_bytes ? count : 0;
  }

  int code() const {
    long code = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    return static_cast<int>(code);
  }

  const ClientRequest request_;
  const std::function<void()> on_readable_;
  const StringList headers_;
  CURL* const easy_ = curl_easy_init();
  const StringList connect_to_;
  std::string received_;
  std::array<char, CURL_ERROR_SIZE> error_{};
};

// libcurl's set of transfers, driven by the loop. Exchanges keep it alive, since a task that never
// ran may hold one for longer than the client lasts.
class Client::Multi : public std::enable_shared_from_this<Multi> {
 public:
  explicit Multi(EventLoop& loop) : loop_(&loop) {
    InitializeCurl();
    handle = curl_multi_init();
    curl_multi_setopt(handle, CURLMOPT_SOCKETFUNCTION, &Multi::OnSocket);
    curl_multi_setopt(handle, CURLMOPT_SOCKETDATA, this);
  }
  ~Multi() { curl_multi_cleanup(handle); }

  void LeaveLoop() {
    for (const int socket : sockets_) loop_->Unwatch(socket);
    loop_ = nullptr;
  }

  // Has Perform run soon, once for any number of calls.
  void Wake() {
    if (loop_ == nullptr || std::exchange(woken_, true)) return;
    loop_->Post([weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->Perform();
    });
  }

  CURLM* handle;
  // Streams with data to deliver, which waits until libcurl has returned.
  std::vector<std::weak_ptr<Exchange>> readable;

 private:
  static int OnSocket(CURL* /*easy*/, curl_socket_t socket, int what, void* context,
                      void* /*own*/) {
    auto& self = *static_cast<Multi*>(context);
    if (self.loop_ == nullptr) return 0;
    if (what == CURL_POLL_REMOVE) {
      self.sockets_.erase(socket);
      self.loop_->Unwatch(socket);
      return 0;
    }
    self.sockets_.insert(socket);
    // A socket that cannot be watched leaves its transfer to time out. An error here would make
    // libcurl give up all transfers, for good.
    self.loop_
        ->Watch(socket, [&self] { self.Wake(); },
                {.read = (what & CURL_POLL_IN) != 0, .write = (what & CURL_POLL_OUT) != 0})
        .IgnoreError();
    return 0;
  }

  void Perform();

  EventLoop* loop_;
  std::set<int> sockets_;
  bool woken_ = false;
  OperationHandle timer_;
};

class Client::Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(std::shared_ptr<Multi> multi, ClientRequest request,
           std::function<void(ClientResponse)> on_done)
      : multi_(std::move(multi)),
        on_done_(std::move(on_done)),
        transfer_(std::move(request), [this] { multi_->readable.push_back(weak_from_this()); }) {
    curl_easy_setopt(transfer_.easy(), CURLOPT_PRIVATE, this);
    curl_multi_add_handle(multi_->handle, transfer_.easy());
    multi_->Wake();
  }

  ~Exchange() {
    curl_multi_remove_handle(multi_->handle, transfer_.easy());
    // Another transfer may have been waiting for this one's connection.
    multi_->Wake();
  }

  void DeliverData() { transfer_.DeliverData(); }
  void Finish(CURLcode result) { on_done_(transfer_.Finish(result)); }

 private:
  const std::shared_ptr<Multi> multi_;
  const std::function<void(ClientResponse)> on_done_;
  Transfer transfer_;
};

// Every transfer gets a turn, not only those of a ready socket: streams that share an HTTP/2
// connection read each other's data.
void Client::Multi::Perform() {
  woken_ = false;
  int count = 0;
  curl_multi_socket_all(handle, &count);
  std::vector<std::pair<std::weak_ptr<Exchange>, CURLcode>> finished;
  while (const CURLMsg* message = curl_multi_info_read(handle, &count)) {
    Exchange* exchange = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
    finished.emplace_back(exchange->weak_from_this(), message->data.result);
  }
  for (const auto& stream : std::exchange(readable, {})) {
    if (const auto exchange = stream.lock()) exchange->DeliverData();
  }
  for (const auto& [ended, result] : finished) {
    if (const auto exchange = ended.lock()) exchange->Finish(result);
  }
  long millis = -1;
  curl_multi_timeout(handle, &millis);
  // A dropped timer takes memory until it is due, so none is set for long.
  constexpr long kLongestWaitMillis = 5000;
  timer_ = millis < 0 ? nullptr
                      : loop_->After(absl::Milliseconds(std::min(millis, kLongestWaitMillis)),
                                     [this] { Wake(); });
}

Client::Client(EventLoop& loop) : multi_(std::make_shared<Multi>(loop)) {}

Client::~Client() { multi_->LeaveLoop(); }

OperationHandle Client::Send(ClientRequest request, std::function<void(ClientResponse)> on_done) {
  return std::make_shared<Exchange>(multi_, std::move(request), std::move(on_done));
}

ClientResponse Fetch(ClientRequest request) {
  InitializeCurl();
  Transfer transfer(std::move(request));
  return transfer.Finish(curl_easy_perform(transfer.easy()));
}

}  // namespace slipway::http

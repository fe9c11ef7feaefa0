#include "services/submitter/backends/kubernetes/client/event_loop.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

namespace slipway::submitter::kubernetes {
namespace {

constexpr long kConnectSeconds = 10;
// TCP keep-alive is what ends a quiet stream whose server has gone.
constexpr long kKeepAliveIdleSeconds = 30;
constexpr long kKeepAliveIntervalSeconds = 5;
constexpr long kHttpOk = 200;

using StringList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

StringList MakeList(const std::vector<std::string>& items) {
  curl_slist* list = nullptr;
  for (const std::string& item : items) list = curl_slist_append(list, item.c_str());
  return {list, curl_slist_free_all};
}

void SetBlob(CURL* easy, CURLoption option, const std::string& pem) {
  if (pem.empty()) return;
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  curl_easy_setopt(easy, option, &blob);
}

void SetConnection(CURL* easy, const Connection& connection) {
  if (!connection.authority.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
  SetBlob(easy, CURLOPT_CAINFO_BLOB, connection.authority);
  SetBlob(easy, CURLOPT_SSLCERT_BLOB, connection.client_certificate);
  SetBlob(easy, CURLOPT_SSLKEY_BLOB, connection.client_key);
  if (connection.skip_verification) {
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
  if (!connection.proxy.empty()) curl_easy_setopt(easy, CURLOPT_PROXY, connection.proxy.c_str());
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, kKeepAliveIdleSeconds);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, kKeepAliveIntervalSeconds);
}

CURLM* NewMulti() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_multi_init();
}

}  // namespace

class EventLoop::Transfer : public std::enable_shared_from_this<Transfer> {
 public:
  Transfer(EventLoop& loop, HttpRequest request, std::function<void(HttpResponse)> on_done)
      : loop_(loop),
        request_(std::move(request)),
        on_done_(std::move(on_done)),
        headers_(MakeList(request_.headers)),
        connect_to_(MakeList({request_.connection->connect_to})) {
    SetConnection(easy_, *request_.connection);
    if (!request_.connection->connect_to.empty()) {
      curl_easy_setopt(easy_, CURLOPT_CONNECT_TO, connect_to_.get());
    }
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
    curl_easy_setopt(easy_, CURLOPT_PRIVATE, this);
    curl_multi_add_handle(loop_.multi_, easy_);
  }

  ~Transfer() {
    curl_multi_remove_handle(loop_.multi_, easy_);
    curl_easy_cleanup(easy_);
  }

  void HandOnData() { request_.on_data(std::exchange(received_, {})); }

  void Finish(CURLcode result) {
    if (result != CURLE_OK) {
      long bytes_sent = 0;
      curl_easy_getinfo(easy_, CURLINFO_REQUEST_SIZE, &bytes_sent);
      on_done_({.body = error_.front() != '\0' ? error_.data() : curl_easy_strerror(result),
                .sent = bytes_sent > 0});
      return;
    }
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy_, CURLINFO_RETRY_AFTER, &retry_after);
    on_done_({static_cast<int>(code()), std::move(received_), absl::Seconds(retry_after),
              /*sent=*/true});
  }

 private:
  static size_t OnWrite(char* bytes, size_t /*one*/, size_t count, void* context) {
    auto& self = *static_cast<Transfer*>(context);
    if (count > 0 && self.received_.empty() && self.request_.on_data && self.code() == kHttpOk) {
      self.loop_.readable_.push_back(self.weak_from_this());
    }
    self.received_.append(bytes, count);
    return count;
  }

  long code() const {
    long code = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  EventLoop& loop_;
  const HttpRequest request_;
  const std::function<void(HttpResponse)> on_done_;
  const StringList headers_;
  const StringList connect_to_;
  CURL* const easy_ = curl_easy_init();
  std::string received_;
  std::array<char, CURL_ERROR_SIZE> error_{};
};

EventLoop::EventLoop() : multi_(NewMulti()), thread_(&EventLoop::Run, this) {}

EventLoop::~EventLoop() {
  Stop();
  posted_.clear();
  curl_multi_cleanup(multi_);
}

void EventLoop::Post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(std::move(task));
  curl_multi_wakeup(multi_);
}

void EventLoop::Stop() {
  if (!thread_.joinable()) return;
  Post([this] { stopped_ = true; });
  thread_.join();
}

Ticket EventLoop::After(absl::Duration delay, std::function<void()> task) {
  auto timer = std::make_shared<std::function<void()>>(std::move(task));
  delay = std::clamp(delay, absl::ZeroDuration(), absl::Hours(24 * 365));
  timers_.emplace(Clock::now() + absl::ToChronoNanoseconds(delay), timer);
  return timer;
}

Ticket EventLoop::Send(HttpRequest request, std::function<void(HttpResponse)> on_done) {
  return std::make_shared<Transfer>(*this, std::move(request), std::move(on_done));
}

void EventLoop::Run() {
  while (true) {
    std::vector<std::function<void()>> tasks;
    {
      const std::lock_guard lock(mutex_);
      tasks.swap(posted_);
    }
    for (const auto& task : tasks) task();
    tasks.clear();
    if (stopped_) return;
    RunTimers();
    RunTransfers();

    std::chrono::milliseconds wait = std::chrono::hours(1);
    if (!timers_.empty()) {
      const auto left = timers_.begin()->first - Clock::now();
      wait = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(left), {}, wait);
    }
    curl_multi_poll(multi_, nullptr, 0, static_cast<int>(wait.count()), nullptr);
  }
}

void EventLoop::RunTimers() {
  const Clock::time_point now = Clock::now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    const auto task = timers_.extract(timers_.begin()).mapped().lock();
    if (task) (*task)();
  }
}

void EventLoop::RunTransfers() {
  int count = 0;
  curl_multi_perform(multi_, &count);
  std::vector<std::pair<std::weak_ptr<Transfer>, CURLcode>> finished;
  while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
    Transfer* transfer = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    finished.emplace_back(transfer->weak_from_this(), message->data.result);
  }
  for (const auto& stream : std::exchange(readable_, {})) {
    if (const auto transfer = stream.lock()) transfer->HandOnData();
  }
  for (const auto& [ended, result] : finished) {
    if (const auto transfer = ended.lock()) transfer->Finish(result);
  }
}

absl::Duration Backoff::Next() {
  constexpr int kMaxDoublings = 6;
  constexpr absl::Duration kFirst = absl::Milliseconds(200);
  thread_local std::minstd_rand generator(std::random_device{}());
  const double jitter = std::uniform_real_distribution(0.75, 1.25)(generator);
  const absl::Duration wait = kFirst * (1 << failures_) * jitter;
  failures_ = std::min(failures_ + 1, kMaxDoublings);
  return wait;
}

}  // namespace slipway::submitter::kubernetes

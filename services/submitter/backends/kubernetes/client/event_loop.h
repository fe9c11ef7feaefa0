#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace slipway::submitter::kubernetes {

// Keeps a timer or a request alive. Once it is dropped, none of its callbacks runs; a callback may
// drop its own ticket.
using Ticket = std::shared_ptr<void>;

// How to reach a server. Certificates and keys are PEM.
struct Connection {
  // Empty for the system's authorities.
  std::string authority;
  bool skip_verification = false;
  std::string client_certificate;
  std::string client_key;
  // "::host:port" to connect there, whichever host the URL and so the certificate name.
  std::string connect_to;
  std::string proxy;
};

struct HttpRequest {
  std::string method;
  std::string url;
  std::vector<std::string> headers;
  std::string body;
  std::shared_ptr<const Connection> connection;
  // For the whole exchange. Zero for none.
  absl::Duration timeout;
  // If set, takes the body of a 200 as it arrives.
  std::function<void(absl::string_view)> on_data;
};

struct HttpResponse {
  // Zero if no whole answer came, and then `body` says why.
  int code = 0;
  std::string body;
  // Zero if the server named no time.
  absl::Duration retry_after;
  // False if not a byte of the request left this process.
  bool sent = false;
};

// One thread for all timers and HTTP transfers, however many streams are open. Only Post and Stop
// may be called from other threads. It must outlive its tickets.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  void Post(std::function<void()> task);
  // Runs what was posted before, and ends the thread. Tickets may then be dropped from any thread.
  void Stop();

  [[nodiscard]] Ticket After(absl::Duration delay, std::function<void()> task);
  [[nodiscard]] Ticket Send(HttpRequest request, std::function<void(HttpResponse)> on_done);

 private:
  class Transfer;
  using Clock = std::chrono::steady_clock;

  void Run();
  void RunTimers();
  void RunTransfers();

  void* multi_;
  std::multimap<Clock::time_point, std::weak_ptr<std::function<void()>>> timers_;
  // Streams with data to hand on, which waits until libcurl has returned.
  std::vector<std::weak_ptr<Transfer>> readable_;
  bool stopped_ = false;

  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;  // Guarded by mutex_.
  std::thread thread_;
};

// Waits that double from one failure to the next, with jitter.
class Backoff {
 public:
  absl::Duration Next();
  void Reset() { failures_ = 0; }

 private:
  int failures_ = 0;
};

}  // namespace slipway::submitter::kubernetes

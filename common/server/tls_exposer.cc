#include "common/server/tls_exposer.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/owned.h"

namespace slipway {
namespace {

constexpr int kScrapeThreads = 4;
constexpr absl::Duration kScrapeTimeout = absl::Seconds(10);
constexpr size_t kMaxScrapeRequestBytes = 16 << 10;

// False at the deadline, or once `stop` is readable.
bool AwaitReady(int socket, short events, int stop, absl::Duration timeout) {
  pollfd watched[] = {{socket, events}, {stop, POLLIN}};
  const int millis = timeout == absl::InfiniteDuration()
                         ? -1
                         : static_cast<int>(absl::ToInt64Milliseconds(timeout));
  return timeout > absl::ZeroDuration() && poll(watched, 2, millis) != 0 && watched[1].revents == 0;
}

std::string ScrapeResponse(absl::string_view request, const prometheus::Collectable& metrics) {
  const bool found =
      absl::StartsWith(request, "GET /metrics ") || absl::StartsWith(request, "GET /metrics?");
  const std::string body =
      found ? prometheus::TextSerializer().Serialize(metrics.Collect()) : "try GET /metrics\n";
  return absl::StrCat("HTTP/1.1 ", found ? "200 OK" : "404 Not Found",
                      "\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8"
                      "\r\nConnection: close\r\nContent-Length: ",
                      body.size(), "\r\n\r\n", body);
}

}  // namespace

TlsExposer::TlsExposer(FileDescriptor listener, const Certificates& certificates,
                       const prometheus::Collectable& metrics)
    : listener_(std::move(listener)),
      stop_(eventfd(0, EFD_CLOEXEC)),
      certificates_(certificates),
      metrics_(metrics) {
  while (std::ssize(threads_) < kScrapeThreads) {
    threads_.emplace_back([this] { AcceptScrapers(); });
  }
}

TlsExposer::~TlsExposer() {
  eventfd_write(stop_.get(), 1);
  for (std::thread& thread : threads_) thread.join();
}

void TlsExposer::AcceptScrapers() const {
  while (AwaitReady(listener_.get(), POLLIN, stop_.get(), absl::InfiniteDuration())) {
    const FileDescriptor client(
        accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (client.valid()) {
      Answer(client.get());
    } else if (errno != EAGAIN) {
      absl::SleepFor(absl::Milliseconds(100));  // Out of descriptors, which may last.
    }
  }
}

void TlsExposer::Answer(int client) const {
  const Owned<SSL, SSL_free> session(SSL_new(certificates_.get()->context.get()));
  if (session == nullptr || SSL_set_fd(session.get(), client) != 1) return;
  SSL_set_accept_state(session.get());
  const absl::Time deadline = absl::Now() + kScrapeTimeout;
  // The bytes moved, or zero if the connection is of no more use.
  const auto transfer = [&](absl::FunctionRef<int()> step) {
    while (true) {
      ERR_clear_error();
      const int result = step();
      if (result > 0) return result;
      const int cause = SSL_get_error(session.get(), result);
      if (cause != SSL_ERROR_WANT_READ && cause != SSL_ERROR_WANT_WRITE) return 0;
      const short events = cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      if (!AwaitReady(client, events, stop_.get(), deadline - absl::Now())) return 0;
    }
  };

  std::string request;
  std::array<char, 4096> piece{};
  while (!absl::StrContains(request, "\r\n\r\n")) {
    const int size = transfer([&] { return SSL_read(session.get(), piece.data(), piece.size()); });
    if (size == 0 || request.size() > kMaxScrapeRequestBytes) return;
    request.append(piece.data(), size);
  }
  const std::string response = ScrapeResponse(request, metrics_);
  for (absl::string_view rest = response; !rest.empty();) {
    const int size = transfer(
        [&] { return SSL_write(session.get(), rest.data(), static_cast<int>(rest.size())); });
    if (size == 0) return;
    rest.remove_prefix(size);
  }
  SSL_shutdown(session.get());
}

}  // namespace slipway

#include "common/http/websocket.h"

#include <sys/socket.h>

#include <array>
#include <boost/asio/compose.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <future>
#include <optional>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/http/curl_options.h"

namespace slipway::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using ErrorCode = boost::system::error_code;

// A connection of libcurl's, as the stream that Beast wants.
// NOLINTBEGIN(readability-identifier-naming,misc-no-recursion): Asio's names, and its loops.
class CurlStream {
 public:
  using executor_type = asio::any_io_executor;

  CurlStream(asio::io_context& context, CURL* easy, int socket)
      : easy_(easy), socket_(context, dup(socket)) {}

  executor_type get_executor() { return socket_.get_executor(); }
  void Shutdown() { shutdown(socket_.native_handle(), SHUT_RDWR); }

  template <typename Buffers, typename Handler>
  auto async_read_some(const Buffers& buffers, Handler&& handler) {
    return Move(FirstOf<asio::mutable_buffer>(buffers), curl_easy_recv, Socket::wait_read,
                std::forward<Handler>(handler));
  }

  template <typename Buffers, typename Handler>
  auto async_write_some(const Buffers& buffers, Handler&& handler) {
    return Move(FirstOf<asio::const_buffer>(buffers), curl_easy_send, Socket::wait_write,
                std::forward<Handler>(handler));
  }

  friend void beast_close_socket(CurlStream& stream) { stream.Shutdown(); }

  template <typename Handler>
  friend void async_teardown(beast::role_type /*role*/, CurlStream& stream, Handler&& handler) {
    stream.Shutdown();
    asio::post(stream.get_executor(),
               beast::bind_front_handler(std::forward<Handler>(handler), ErrorCode()));
  }

 private:
  using Socket = asio::posix::stream_descriptor;

  template <typename Buffer, typename Buffers>
  static Buffer FirstOf(const Buffers& buffers) {
    for (auto one = asio::buffer_sequence_begin(buffers); one != asio::buffer_sequence_end(buffers);
         ++one) {
      if (const Buffer buffer = *one; buffer.size() > 0) return buffer;
    }
    return {};
  }

  template <typename Buffer, typename Function, typename Handler>
  auto Move(Buffer buffer, Function function, Socket::wait_type wait, Handler&& handler) {
    auto step = [=, this, has_begun = false](auto& self, ErrorCode error = {}) mutable {
      if (!std::exchange(has_begun, true)) {
        asio::post(get_executor(), std::move(self));
        return;
      }
      size_t count = 0;
      if (error || buffer.size() == 0) return self.complete(error, count);
      const CURLcode result = function(easy_, buffer.data(), buffer.size(), &count);
      if (result == CURLE_AGAIN) return socket_.async_wait(wait, std::move(self));
      if (result != CURLE_OK || count == 0) error = asio::error::connection_reset;
      self.complete(error, count);
    };
    return asio::async_compose<Handler, void(ErrorCode, size_t)>(std::move(step), handler, socket_);
  }

  CURL* const easy_;
  Socket socket_;
};
// NOLINTEND(readability-identifier-naming,misc-no-recursion)

class CurlWebSocket : public WebSocket {
 public:
  ~CurlWebSocket() override { loop_.Stop(); }

  // Nothing if it is open.
  std::optional<ClientResponse> Connect(const ClientRequest& request) {
    const absl::Time deadline = absl::Now() + request.timeout;
    connection_ = request.connection;
    connect_to_ = SetConnection(easy_.get(), *connection_);
    curl_easy_setopt(easy_.get(), CURLOPT_URL, request.url.c_str());
    curl_easy_setopt(easy_.get(), CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(easy_.get(), CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy_.get(), CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(easy_.get(), CURLOPT_NOSIGNAL, 1L);
    if (const CURLcode result = curl_easy_perform(easy_.get()); result != CURLE_OK) {
      return ClientResponse{.body = curl_easy_strerror(result)};
    }
    curl_socket_t socket = -1;
    curl_easy_getinfo(easy_.get(), CURLINFO_ACTIVESOCKET, &socket);
    stream_.emplace(loop_.context(), easy_.get(), socket);
    stream_->binary(true);
    // Kubernetes takes each frame for a message.
    stream_->auto_fragment(false);
    stream_->set_option(beast::websocket::stream_base::decorator(
        [headers = request.headers](beast::websocket::request_type& upgrade) {
          for (const std::string& header : headers) {
            const std::pair<std::string, std::string> parts =
                absl::StrSplit(header, absl::MaxSplits(": ", 1));
            if (!parts.second.empty()) upgrade.set(parts.first, parts.second);
          }
        }));
    loop_.Start();

    const size_t host = request.url.find("//") + 2;
    const size_t path = request.url.find('/', host);
    beast::websocket::response_type response;
    const ErrorCode error = Await(deadline, [&](const Done& done) {
      stream_->async_handshake(response, request.url.substr(host, path - host),
                               request.url.substr(path), done);
    });
    if (!error) return std::nullopt;
    if (error != beast::websocket::error::upgrade_declined) {
      return ClientResponse{.body = error.message()};
    }
    return ClientResponse{static_cast<int>(response.result_int()), std::move(response.body())};
  }

  absl::StatusOr<std::string> Read(absl::Time deadline) override {
    beast::flat_buffer message;
    const ErrorCode error =
        Await(deadline, [&](const Done& done) { stream_->async_read(message, done); });
    if (error) return absl::AbortedError(error.message());
    return beast::buffers_to_string(message.data());
  }

  absl::Status Write(const std::string& message) override {
    const ErrorCode error = Await(absl::InfiniteFuture(), [&](const Done& done) {
      stream_->async_write(asio::buffer(message), done);
    });
    return error ? absl::AbortedError(error.message()) : absl::OkStatus();
  }

  void Abort() override { stream_->next_layer().Shutdown(); }

 private:
  struct Done {
    void operator()(ErrorCode error, size_t /*bytes*/ = 0) const { result->set_value(error); }

    std::shared_ptr<std::promise<ErrorCode>> result = std::make_shared<std::promise<ErrorCode>>();
  };

  ErrorCode Await(absl::Time deadline, const std::function<void(const Done&)>& start) {
    const Done done;
    std::future<ErrorCode> result = done.result->get_future();
    loop_.Post([start, done] { start(done); });
    if (deadline == absl::InfiniteFuture() ||
        result.wait_until(absl::ToChronoTime(deadline)) == std::future_status::ready) {
      return result.get();
    }
    Abort();
    result.wait();
    return asio::error::timed_out;
  }

  std::shared_ptr<const ConnectionSettings> connection_;
  StringList connect_to_{nullptr, curl_slist_free_all};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(),
                                                                  curl_easy_cleanup};
  EventLoop loop_;
  std::optional<beast::websocket::stream<CurlStream, /*deflateSupported=*/false>> stream_;
};

}  // namespace

WebSocket::Opened WebSocket::Open(const ClientRequest& request) {
  InitializeCurl();
  auto socket = std::make_unique<CurlWebSocket>();
  if (std::optional<ClientResponse> refusal = socket->Connect(request)) {
    return {nullptr, *std::move(refusal)};
  }
  return {std::move(socket)};
}

}  // namespace slipway::http

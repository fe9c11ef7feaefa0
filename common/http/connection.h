#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>  // Before Asio, whose awaitable.hpp lacks it in Boost 1.74.

#include "absl/time/time.h"
#include "boost/asio/io_context.hpp"
#include "common/http/exchange.h"
#include "common/http/limits.h"
#include "common/http/request_parser.h"
#include "common/http/tls_session.h"

namespace slipway::http {

// One client's socket, which carries one exchange at a time. A read is pending even while an
// answer is being made, since that is how a client's leaving is noticed.
class Connection : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  // What a connection tells its server.
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual void OnResponse(int status) = 0;
    virtual void OnBuffered(int64_t change_in_bytes) = 0;
    virtual void OnDropped(const char* reason) = 0;
    virtual void OnClosed(const std::shared_ptr<Connection>& connection) = 0;
  };

  // Takes over `descriptor`.
  Connection(boost::asio::io_context& loop, int descriptor, Site& site, const Limits& limits,
             Owner& owner);

  // Only before Start.
  void UseTls(SSL_CTX& context) { tls_.emplace(context, socket_); }

  void Start() { Read(); }

  // Enforces the time limits.
  void CheckTime(absl::Time now);

  // When it began to wait for its client to send or to read. Nothing if it waits for the site.
  std::optional<absl::Time> waiting_since() const;

  int64_t buffered_bytes() const { return buffered_bytes_; }

  // Ends the connection, with `refusal` as the answer if none is under way.
  void TurnAway(const Refusal& refusal);

  // Ends the connection once the present answer, if any, is sent.
  void Drain();

  void Close();

  const Request& request() const override { return parser_.request(); }
  void Respond(Response response) override;
  void Begin(Response head) override;
  void Write(std::string piece, std::function<void()> sent) override;
  void End() override;
  void Abort() override;
  void OnGone(std::function<void()> gone) override;

 private:
  enum class State {
    kIdle,
    kReceiving,
    kAnswering,
    kFlushing,  // The whole answer is queued.
    // The last answer is sent. Closing with input unread would reset the connection, and the
    // client might lose that answer.
    kLingering,
    kClosed,
  };

  void Enter(State state);
  void Read();
  void OnRead(bool ok, size_t size);
  void Parse();
  void QueueHead(const Response& response, absl::string_view framing);
  void Flush();
  void OnWritten(bool ok, size_t size);
  void OnFlushed();
  void Account();

  Socket socket_;
  std::optional<TlsSession> tls_;
  Site& site_;
  const Limits& limits_;
  Owner& owner_;

  State state_ = State::kIdle;
  absl::Time state_since_;
  bool keep_alive_ = true;
  int64_t buffered_bytes_ = 0;

  bool reading_ = false;
  std::array<char, 8192> read_buffer_;
  std::string input_;
  RequestParser parser_;

  bool writing_ = false;
  absl::Time write_began_;
  absl::Time write_progressed_;
  // The socket is being given `sending_` from `sent_bytes_` on, and `queued_` comes next.
  std::string sending_;
  size_t sent_bytes_ = 0;
  std::string queued_;

  std::function<void()> on_sent_;
  std::function<void()> on_gone_;
};

}  // namespace slipway::http

#include "common/http/connection.h"

#include <sys/socket.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace slipway::http {
namespace {

constexpr absl::Duration kLingerTime = absl::Seconds(5);

// Assigning an empty string would keep the memory.
void Release(std::string& buffer) { std::string().swap(buffer); }

const std::string& HttpDate() {
  thread_local time_t formatted_at = 0;
  thread_local std::string date;
  if (const time_t now = time(nullptr); now != formatted_at) {
    formatted_at = now;
    date = absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::FromTimeT(now), absl::UTCTimeZone());
  }
  return date;
}

}  // namespace

Connection::Connection(boost::asio::io_context& loop, int descriptor, Site& site,
                       const Limits& limits, Owner& owner)
    : socket_(loop.get_executor(), descriptor),
      site_(site),
      limits_(limits),
      owner_(owner),
      state_since_(absl::Now()),
      parser_(limits.max_body_bytes) {}

void Connection::CheckTime(absl::Time now) {
  const absl::Duration waited = now - state_since_;
  if (writing_ && now - write_progressed_ > limits_.idle_timeout) {
    owner_.OnDropped("stalled");
    Abort();
  } else if (state_ == State::kReceiving && waited > limits_.request_timeout) {
    owner_.OnDropped("half_sent");
    TurnAway(
        {408, absl::DeadlineExceededError(absl::StrCat(
                  "the request was still incomplete after ",
                  absl::FormatDuration(limits_.request_timeout), " (--http-request-timeout)"))});
  } else if ((state_ == State::kIdle && waited > limits_.idle_timeout) ||
             (state_ == State::kLingering && waited > kLingerTime)) {
    Close();
  }
}

std::optional<absl::Time> Connection::waiting_since() const {
  if (writing_) return write_began_;
  if (state_ == State::kAnswering) return std::nullopt;
  return state_since_;
}

void Connection::TurnAway(const Refusal& refusal) {
  if (state_ != State::kIdle && state_ != State::kReceiving) return Abort();
  keep_alive_ = false;
  Enter(State::kAnswering);
  Respond(site_.Refuse(request(), refusal));
  Release(input_);
  parser_ = RequestParser(limits_.max_body_bytes);
  Account();
}

void Connection::Drain() {
  keep_alive_ = false;
  if (state_ == State::kIdle || state_ == State::kLingering) Close();
}

void Connection::Close() {
  if (state_ == State::kClosed) return;
  const std::shared_ptr<Connection> self = shared_from_this();
  Enter(State::kClosed);
  boost::system::error_code ignored;
  socket_.close(ignored);  // NOLINT(bugprone-unused-return-value): it is closed whatever is said.
  Account();
  owner_.OnClosed(self);
  on_sent_ = nullptr;
  if (const auto gone = std::exchange(on_gone_, nullptr)) gone();
}

void Connection::Respond(Response response) {
  if (state_ != State::kAnswering) return;
  QueueHead(response, absl::StrCat("Content-Length: ", response.body.size(), "\r\n"));
  if (!parser_.head_only()) queued_ += response.body;
  Enter(State::kFlushing);
  on_gone_ = nullptr;
  Flush();
}

void Connection::Begin(Response head) {
  if (state_ != State::kAnswering) return;
  if (!parser_.is_http_1_1() || parser_.head_only()) keep_alive_ = false;
  QueueHead(head, parser_.is_http_1_1() ? "Transfer-Encoding: chunked\r\n" : "");
  if (!parser_.head_only()) return;
  // The writer is told, when the connection closes, that its client has gone.
  Enter(State::kFlushing);
  Flush();
}

void Connection::Write(std::string piece, std::function<void()> sent) {
  if (state_ != State::kAnswering) return;
  if (parser_.is_http_1_1() && !piece.empty()) {
    absl::StrAppend(&queued_, absl::Hex(piece.size()), "\r\n", piece, "\r\n");
  } else {
    queued_ += piece;
  }
  on_sent_ = std::move(sent);
  Flush();
}

void Connection::End() {
  if (state_ != State::kAnswering) return;
  if (parser_.is_http_1_1()) queued_ += "0\r\n\r\n";
  Enter(State::kFlushing);
  on_sent_ = nullptr;
  on_gone_ = nullptr;
  Flush();
}

void Connection::Abort() {
  if (state_ == State::kClosed) return;
  // A reset also frees what the kernel holds for a client that does not read.
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_.native_handle(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  Close();
}

void Connection::OnGone(std::function<void()> gone) {
  if (state_ == State::kClosed) return gone();
  on_gone_ = std::move(gone);
}

void Connection::Enter(State state) {
  state_ = state;
  state_since_ = absl::Now();
}

void Connection::Read() {
  // Requests sent ahead wait in the kernel.
  if (reading_ || state_ == State::kClosed || input_.size() > kMaxHeadBytes) return;
  reading_ = true;
  if (tls_) {
    return tls_->ReadSome(boost::asio::buffer(read_buffer_),
                          std::bind_front(&Connection::OnRead, shared_from_this()));
  }
  socket_.async_read_some(boost::asio::buffer(read_buffer_),
                          [self = shared_from_this()](const boost::system::error_code& error,
                                                      size_t size) { self->OnRead(!error, size); });
}

void Connection::OnRead(bool ok, size_t size) {
  reading_ = false;
  if (!ok && state_ == State::kReceiving) {
    return TurnAway({400, absl::InvalidArgumentError("the request ended before it was complete")});
  }
  // A client that has only closed its own side still gets an answer that is ready.
  if (!ok && state_ == State::kFlushing) return;
  if (!ok || state_ == State::kClosed) return Close();
  if (state_ != State::kLingering) input_.append(read_buffer_.data(), size);
  if (state_ == State::kIdle || state_ == State::kReceiving) Parse();
  Account();
  Read();
}

void Connection::Parse() {
  if (state_ == State::kIdle) Enter(State::kReceiving);
  const bool had_head = parser_.head_complete();
  if (const std::optional<Refusal> refusal = parser_.Consume(input_)) return TurnAway(*refusal);
  if (parser_.complete()) {
    keep_alive_ = keep_alive_ && parser_.keep_alive();
    Enter(State::kAnswering);
    site_.Handle(shared_from_this());
  } else if (!had_head && parser_.head_complete() && parser_.is_http_1_1() &&
             absl::EqualsIgnoreCase(request().Header("expect"), "100-continue")) {
    queued_ += "HTTP/1.1 100 Continue\r\n\r\n";
    Flush();
  }
}

void Connection::QueueHead(const Response& response, absl::string_view framing) {
  owner_.OnResponse(response.status);
  absl::StrAppend(&queued_, "HTTP/1.1 ", response.status, " ", ReasonPhrase(response.status),
                  "\r\nDate: ", HttpDate(), "\r\nX-Content-Type-Options: nosniff\r\n");
  if (!request().id.empty()) absl::StrAppend(&queued_, "X-Request-Id: ", request().id, "\r\n");
  for (const auto& [name, value] : response.headers) {
    if (value.find_first_of("\r\n") != std::string::npos) continue;
    absl::StrAppend(&queued_, name, ": ", value, "\r\n");
  }
  if (!keep_alive_) queued_ += "Connection: close\r\n";
  if (keep_alive_ && !parser_.is_http_1_1()) queued_ += "Connection: keep-alive\r\n";
  absl::StrAppend(&queued_, framing, "\r\n");
}

void Connection::Flush() {
  if (!writing_) {
    writing_ = true;
    write_progressed_ = absl::Now();
    if (sending_.empty()) {
      sending_.swap(queued_);
      write_began_ = write_progressed_;
    }
    const boost::asio::const_buffer rest = boost::asio::buffer(sending_) + sent_bytes_;
    if (tls_) {
      tls_->WriteSome(rest, std::bind_front(&Connection::OnWritten, shared_from_this()));
    } else {
      socket_.async_write_some(
          rest, [self = shared_from_this()](const boost::system::error_code& error, size_t size) {
            self->OnWritten(!error, size);
          });
    }
  }
  Account();
}

void Connection::OnWritten(bool ok, size_t size) {
  writing_ = false;
  sent_bytes_ += size;
  if (!ok || state_ == State::kClosed) return Close();
  OnFlushed();
}

void Connection::OnFlushed() {
  if (sent_bytes_ == sending_.size()) {
    Release(sending_);
    sent_bytes_ = 0;
  }
  if (!sending_.empty() || !queued_.empty()) return Flush();
  if (state_ == State::kFlushing && keep_alive_) {
    parser_ = RequestParser(limits_.max_body_bytes);
    Enter(State::kIdle);
    if (!input_.empty()) Parse();
  } else if (state_ == State::kFlushing) {
    if (tls_) tls_->SayGoodbye();
    shutdown(socket_.native_handle(), SHUT_WR);
    Release(input_);
    Enter(State::kLingering);
  }
  Account();
  Read();
  if (const auto sent = std::exchange(on_sent_, nullptr)) sent();
}

void Connection::Account() {
  const size_t held = input_.size() + request().body.size() + sending_.size() + queued_.size();
  const int64_t now = state_ == State::kClosed ? 0 : static_cast<int64_t>(held);
  owner_.OnBuffered(now - std::exchange(buffered_bytes_, now));
}

}  // namespace slipway::http

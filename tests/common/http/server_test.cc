#include "common/http/server.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <future>
#include <mutex>

#include "absl/strings/match.h"
#include "common/http/listener.h"

namespace slipway::http {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::StartsWith;

class Client {
 public:
  Client(int port, const std::string& first_bytes) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience{.tv_sec = 120};
    setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    Send(first_bytes);
  }

  void Send(const std::string& bytes) {
    EXPECT_EQ(send(socket_.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  }

  // Up to `end`, or with none until the connection ends.
  std::string Receive(absl::string_view end = "") {
    std::string bytes;
    for (char byte = 0; end.empty() || !absl::EndsWith(bytes, end); bytes += byte) {
      const ssize_t size = recv(socket_.get(), &byte, 1, 0);
      EXPECT_FALSE(size < 0 && errno == EAGAIN) << "nothing more came after " << bytes;
      if (size <= 0) break;
    }
    return bytes;
  }

  void Leave() { socket_ = FileDescriptor(); }

 private:
  FileDescriptor socket_;
};

// Echoes a request's path and body, but leaves /held for the test to answer.
class HttpServer : public testing::Test, private Site {
 protected:
  void Start(const Limits& limits = {}) {
    std::signal(SIGPIPE, SIG_IGN);
    server_ = Server::Create(Listen(address_).value(), limits, nullptr, {});
    server_->Start(*this);
  }

  void TearDown() override {
    server_->Stop();
    held_.clear();
  }

  Client Connect(const std::string& bytes) { return {address_.port, bytes}; }

  // Waits for the next request to /held, and runs `work` with it on the loop.
  void WithHeld(const std::function<void(const std::shared_ptr<Exchange>&)>& work) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [this] { return held_.size() > taken_; });
    const std::shared_ptr<Exchange> exchange = held_[taken_++];
    lock.unlock();
    const auto done = std::make_shared<std::promise<void>>();
    server_->Post([&work, &exchange, done] {
      work(exchange);
      done->set_value();
    });
    done->get_future().wait();
  }

  static void WriteForEver(const std::shared_ptr<Exchange>& exchange) {
    exchange->Write(std::string(1 << 16, 'x'), [exchange] { WriteForEver(exchange); });
  }

  std::promise<void> gone_;
  std::unique_ptr<Server> server_;

 private:
  void Handle(const std::shared_ptr<Exchange>& exchange) override {
    const Request& request = exchange->request();
    if (request.path != "/held") return exchange->Respond({.body = request.path + request.body});
    const std::lock_guard lock(mutex_);
    held_.push_back(exchange);
    arrived_.notify_all();
  }

  Response Refuse(const Request&, const Refusal& refusal) const override {
    return MakeResponse(refusal.http_status, "text/plain", std::string(refusal.status.message()));
  }

  ListenAddress address_{"127.0.0.1", 0};
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::shared_ptr<Exchange>> held_;
  size_t taken_ = 0;
};

constexpr char kHeld[] = "GET /held HTTP/1.1\r\n\r\n";

TEST_F(HttpServer, RequestsSentAheadAreAnsweredInOrder) {
  Start();
  Client client = Connect(std::string(kHeld) +
                          "HEAD /second HTTP/1.1\r\n\r\n"
                          "GET /third HTTP/1.1\r\nConnection: close\r\n\r\n");
  WithHeld([](const auto& exchange) { exchange->Respond({.body = "first"}); });
  EXPECT_THAT(
      client.Receive(),
      ContainsRegex("firstHTTP.*Content-Length: 7\r\n\r\nHTTP.*Connection: close.*/third$"));
}

TEST_F(HttpServer, AClientThatExpectsToContinueIsToldTo) {
  Start();
  Client client = Connect("POST /a HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
  EXPECT_EQ(client.Receive("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  client.Send("b");
  EXPECT_THAT(client.Receive("/ab"), StartsWith("HTTP/1.1 200 OK"));
}

TEST_F(HttpServer, AStreamIsChunkedUnlessTheClientIsTooOld) {
  Start();
  const auto stream = [](const auto& exchange) {
    exchange->Begin({});
    exchange->Write("0123456789",
                    [exchange] { exchange->Write("", [exchange] { exchange->End(); }); });
  };
  Client client = Connect(kHeld);
  WithHeld(stream);
  EXPECT_THAT(client.Receive("0\r\n\r\n"), EndsWith("chunked\r\n\r\na\r\n0123456789\r\n0\r\n\r\n"));

  Client old = Connect("GET /held HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  WithHeld(stream);
  EXPECT_THAT(old.Receive(), EndsWith("Connection: close\r\n\r\n0123456789"));
}

TEST_F(HttpServer, AQuietAnswerLearnsThatItsClientHasLeft) {
  Start();
  Client client = Connect(kHeld);
  WithHeld([this](const auto& exchange) { exchange->OnGone([this] { gone_.set_value(); }); });
  client.Leave();
  EXPECT_EQ(gone_.get_future().wait_for(std::chrono::minutes(2)), std::future_status::ready);
}

TEST_F(HttpServer, AClientThatReadsNothingIsDropped) {
  Start({.idle_timeout = absl::Seconds(1)});
  const Client client = Connect(kHeld);
  WithHeld([this](const auto& exchange) {
    exchange->OnGone([this] { gone_.set_value(); });
    exchange->Begin({});
    WriteForEver(exchange);
  });
  EXPECT_EQ(gone_.get_future().wait_for(std::chrono::minutes(2)), std::future_status::ready);
}

TEST_F(HttpServer, AtTheLimitAWaitingClientMakesRoomButABusyOneDoesNot) {
  Start({.max_connections = 1});
  Client idle = Connect("GET /a HTTP/1.1\r\n\r\n");
  idle.Receive("/a");
  Client busy = Connect(kHeld);
  WithHeld([](const auto&) {});
  EXPECT_EQ(idle.Receive(), "");

  EXPECT_THAT(Connect(kHeld).Receive(),
              ContainsRegex("^HTTP/1.1 429 .*Retry-After: 1.*--http-max-connections"));
}

TEST_F(HttpServer, StoppingLetsAnAnswerUnderWayFinish) {
  Start();
  Client idle = Connect("GET /a HTTP/1.1\r\n\r\n");
  idle.Receive("/a");
  Client busy = Connect(kHeld);
  std::shared_ptr<Exchange> held;
  WithHeld([&held](const auto& exchange) { held = exchange; });

  [[maybe_unused]] const auto stopped = std::async(std::launch::async, [this] { server_->Stop(); });
  EXPECT_EQ(idle.Receive(), "");
  server_->Post([&held] { held->Respond({.body = "late"}); });
  EXPECT_THAT(busy.Receive(), ContainsRegex("Connection: close.*late$"));
}

}  // namespace
}  // namespace slipway::http

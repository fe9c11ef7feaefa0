#include "gateway/http/server.h"

#include <fcntl.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <cstring>
#include <map>
#include <thread>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "boost/asio/post.hpp"
#include "boost/asio/steady_timer.hpp"
#include "common/base/log.h"
#include "gateway/http/connection.h"
#include "gateway/http/listener.h"

namespace slipway::gateway {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

// One timer checks every connection, which spares each request timers of its own.
constexpr auto kCheckInterval = std::chrono::milliseconds(250);
constexpr absl::Duration kStopGrace = absl::Seconds(2);
// Dropping a client that holds less would free too little to be worth it.
constexpr int64_t kSheddableBytes = 16 << 10;

class AsioServer : public Server, private Connection::Owner {
 public:
  AsioServer(const FileDescriptor& listener, const Limits& limits, prometheus::Registry& metrics,
             const Certificates* certificates)
      : limits_(limits),
        certificates_(certificates),
        responses_(prometheus::BuildCounter()
                       .Name("slipway_gateway_responses_total")
                       .Help("HTTP responses begun, by status")
                       .Register(metrics)),
        dropped_(prometheus::BuildCounter()
                     .Name("slipway_gateway_dropped_connections_total")
                     .Help("Connections that the gateway ended to protect itself, by reason")
                     .Register(metrics)),
        open_(prometheus::BuildGauge()
                  .Name("slipway_gateway_connections")
                  .Help("Open HTTP connections")
                  .Register(metrics)
                  .Add({})),
        listener_(loop_.get_executor(), fcntl(listener.get(), F_DUPFD_CLOEXEC, 0)) {}

  ~AsioServer() override { AsioServer::Stop(); }

  void Start(Site& site) override {
    site_ = &site;
    AwaitClient();
    thread_ = std::thread([this] { loop_.run(); });
  }

  void Post(std::function<void()> work) override { asio::post(loop_, std::move(work)); }

  void Stop() override {
    if (!thread_.joinable()) return;
    Post([this] {
      stop_by_ = absl::Now() + kStopGrace;
      listener_.close();
      for (const auto& connection : Snapshot()) connection->Drain();
      if (connections_.empty()) timer_.cancel();
    });
    thread_.join();
  }

 private:
  // For walks that may close connections.
  std::vector<std::shared_ptr<Connection>> Snapshot() const {
    return {connections_.begin(), connections_.end()};
  }

  void AwaitClient() {
    accepting_ = true;
    listener_.async_wait(Socket::wait_read, [this](const error_code& error) {
      accepting_ = false;
      if (error || !listener_.is_open()) return;
      const int client = Accept(listener_.native_handle());
      const int cause = errno;
      if (client >= 0) Admit(client);
      if (client >= 0 || cause == EAGAIN || cause == ECONNABORTED) return AwaitClient();
      log::Warning("cannot accept an HTTP connection", {{"error", std::strerror(cause)}});
      ScheduleCheck();
    });
  }

  void Admit(int client) {
    bool has_room = std::ssize(connections_) < limits_.max_connections;
    if (!has_room) {
      OnDropped("connections");
      if (const auto slowest = LongestWaiting(/*min_bytes=*/0)) {
        slowest->Close();
        has_room = true;
      }
    }
    Connection::Owner& owner = *this;
    const auto connection = std::make_shared<Connection>(loop_, client, *site_, limits_, owner);
    if (certificates_ != nullptr) connection->UseTls(*certificates_->get()->context);
    connections_.insert(connection);
    open_.Increment();
    connection->Start();
    ScheduleCheck();
    if (has_room) return;
    connection->TurnAway({429, absl::ResourceExhaustedError(absl::StrCat(
                                   "all ", limits_.max_connections,
                                   " connections are busy (--http-max-connections); try again"))});
  }

  std::shared_ptr<Connection> LongestWaiting(int64_t min_bytes) const {
    std::shared_ptr<Connection> longest;
    absl::Time earliest = absl::InfiniteFuture();
    for (const auto& connection : connections_) {
      const absl::Time since = connection->waiting_since().value_or(absl::InfiniteFuture());
      if (since < earliest && connection->buffered_bytes() >= min_bytes) {
        earliest = since;
        longest = connection;
      }
    }
    return longest;
  }

  void ShedMemory() {
    while (buffered_bytes_ > limits_.max_buffered_bytes) {
      const auto slowest = LongestWaiting(kSheddableBytes);
      if (slowest == nullptr) break;
      OnDropped("memory");
      slowest->TurnAway(
          {429, absl::ResourceExhaustedError(absl::StrCat(
                    "unfinished requests and responses pass the limit of ",
                    limits_.max_buffered_bytes, " bytes (--http-max-buffered-bytes); try again"))});
    }
    shedding_ = false;
  }

  // An idle server sets no timer.
  void ScheduleCheck() {
    if (std::exchange(check_scheduled_, true)) return;
    timer_.expires_after(kCheckInterval);
    timer_.async_wait([this](const error_code&) {
      check_scheduled_ = false;
      const absl::Time now = absl::Now();
      for (const auto& connection : Snapshot()) {
        if (!listener_.is_open()) connection->Drain();
        if (now > stop_by_) connection->Close();
        connection->CheckTime(now);
      }
      if (!accepting_ && listener_.is_open()) AwaitClient();
      if (!connections_.empty()) ScheduleCheck();
    });
  }

  void OnResponse(int status) override {
    prometheus::Counter*& counter = responses_by_status_[status];
    if (counter == nullptr) counter = &responses_.Add({{"code", absl::StrCat(status)}});
    counter->Increment();
  }

  void OnBuffered(int64_t change_in_bytes) override {
    buffered_bytes_ += change_in_bytes;
    if (change_in_bytes <= 0 || buffered_bytes_ <= limits_.max_buffered_bytes) return;
    // Later, since the connection that reports may be the one to go.
    if (!std::exchange(shedding_, true)) Post([this] { ShedMemory(); });
  }

  void OnDropped(const char* reason) override {
    prometheus::Counter& counter = dropped_.Add({{"reason", reason}});
    const auto write = counter.Value() == 0 ? log::Warning : log::Debug;
    write("dropping an HTTP connection", {{"reason", reason}});
    counter.Increment();
  }

  void OnClosed(const std::shared_ptr<Connection>& connection) override {
    connections_.erase(connection);
    open_.Decrement();
  }

  const Limits limits_;
  const Certificates* const certificates_;
  prometheus::Family<prometheus::Counter>& responses_;
  prometheus::Family<prometheus::Counter>& dropped_;
  prometheus::Gauge& open_;
  std::map<int, prometheus::Counter*> responses_by_status_;

  asio::io_context loop_{1};
  Socket listener_;
  asio::steady_timer timer_{loop_};
  Site* site_ = nullptr;
  std::unordered_set<std::shared_ptr<Connection>> connections_;
  int64_t buffered_bytes_ = 0;
  bool accepting_ = false;
  bool check_scheduled_ = false;
  bool shedding_ = false;
  absl::Time stop_by_ = absl::InfiniteFuture();
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Server> Server::Create(const FileDescriptor& listener, const Limits& limits,
                                       prometheus::Registry& metrics,
                                       const Certificates* certificates) {
  return std::make_unique<AsioServer>(listener, limits, metrics, certificates);
}

}  // namespace slipway::gateway

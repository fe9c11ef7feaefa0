#include "common/http/server.h"

#include <fcntl.h>

#include <cstring>
#include <future>
#include <set>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/event/event_loop.h"
#include "common/http/connection.h"
#include "common/http/listener.h"

namespace slipway::http {
namespace {

using boost::system::error_code;

// One timer checks every connection, which spares each request timers of its own.
constexpr absl::Duration kCheckInterval = absl::Milliseconds(250);
constexpr absl::Duration kStopGrace = absl::Seconds(2);
// Dropping a client that holds less would free too little to be worth it.
constexpr int64_t kSheddableBytes = 16 << 10;

class AsioServer : public Server, private Connection::Owner {
 public:
  AsioServer(const FileDescriptor& listener, const Limits& limits, const Certificates* certificates,
             Observer observer)
      : limits_(limits),
        certificates_(certificates),
        observer_(std::move(observer)),
        listener_(loop_.context().get_executor(), fcntl(listener.get(), F_DUPFD_CLOEXEC, 0)) {}

  ~AsioServer() override { AsioServer::Stop(); }

  void Start(Site& site) override {
    site_ = &site;
    AwaitClient();
    loop_.Start();
  }

  void Post(std::function<void()> work) override { loop_.Post(std::move(work)); }

  void Stop() override {
    if (site_ == nullptr) return;
    std::future<void> drained = loop_.Call([this] {
      stop_by_ = loop_.Now() + kStopGrace;
      listener_.close();
      for (const auto& connection : CopyConnections()) connection->Drain();
      return connections_.empty() ? std::future<void>() : drained_.emplace().get_future();
    });
    if (drained.valid()) drained.wait();
    loop_.Stop();
    site_ = nullptr;
  }

 private:
  // For walks that may close connections.
  std::vector<std::shared_ptr<Connection>> CopyConnections() const {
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
    const auto connection =
        std::make_shared<Connection>(loop_.context(), client, *site_, limits_, owner);
    if (certificates_ != nullptr) connection->UseTls(*certificates_->get()->context);
    connections_.insert(connection);
    observer_.on_connections(connections_.size());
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
    if (check_timer_) return;
    check_timer_ = loop_.After(kCheckInterval, [this] {
      check_timer_ = nullptr;
      const absl::Time now = loop_.Now();
      for (const auto& connection : CopyConnections()) {
        if (!listener_.is_open()) connection->Drain();
        if (now > stop_by_) connection->Close();
        connection->CheckTime(now);
      }
      if (!accepting_ && listener_.is_open()) AwaitClient();
      if (!connections_.empty()) ScheduleCheck();
    });
  }

  void OnResponse(int status) override { observer_.on_response(status); }

  void OnBuffered(int64_t change_in_bytes) override {
    buffered_bytes_ += change_in_bytes;
    if (change_in_bytes <= 0 || buffered_bytes_ <= limits_.max_buffered_bytes) return;
    // Later, since the connection that reports may be the one to go.
    if (!std::exchange(shedding_, true)) Post([this] { ShedMemory(); });
  }

  void OnDropped(const char* reason) override {
    const auto write = logged_drops_.insert(reason).second ? log::Warning : log::Debug;
    write("dropping an HTTP connection", {{"reason", reason}});
    observer_.on_dropped(reason);
  }

  void OnClosed(const std::shared_ptr<Connection>& connection) override {
    connections_.erase(connection);
    observer_.on_connections(connections_.size());
    if (connections_.empty() && drained_) std::exchange(drained_, std::nullopt)->set_value();
  }

  const Limits limits_;
  const Certificates* const certificates_;
  const Observer observer_;

  EventLoop loop_;
  Socket listener_;
  OperationHandle check_timer_;
  Site* site_ = nullptr;
  std::unordered_set<std::shared_ptr<Connection>> connections_;
  int64_t buffered_bytes_ = 0;
  bool accepting_ = false;
  bool shedding_ = false;
  absl::Time stop_by_ = absl::InfiniteFuture();
  // Set while Stop waits for the last connection.
  std::optional<std::promise<void>> drained_;
  std::set<std::string> logged_drops_;
};

}  // namespace

std::unique_ptr<Server> Server::Create(const FileDescriptor& listener, const Limits& limits,
                                       const Certificates* certificates, Observer observer) {
  return std::make_unique<AsioServer>(listener, limits, certificates, std::move(observer));
}

}  // namespace slipway::http

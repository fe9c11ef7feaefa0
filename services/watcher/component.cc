#include "services/watcher/component.h"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "absl/synchronization/notification.h"
#include "common/base/log.h"
#include "common/rpc/status.h"
#include "common/rpc/stream_keeper.h"
#include "services/watcher/hub.h"
#include "services/watcher/watcher_service.h"
#include "slipway/internal/v1/event_log_service.grpc.pb.h"

namespace slipway::watcher {
namespace {

// The experiment service answers an idle tail every second.
constexpr absl::Duration kSilenceCheck = absl::Seconds(1);
constexpr int kMaxSilentChecks = 3;

prometheus::Gauge& AddGauge(Host& host, const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(host.metrics()).Add({});
}

class WatcherComponent : public Component {
 public:
  WatcherComponent(Host& host, const Options& options)
      : bookmark_interval_(options.bookmark_interval),
        is_remote_(!options.experiment.empty()),
        log_(host.LinkTo(options.experiment)),
        hub_([&gauge = AddGauge(host, "slipway_watch_subscribers", "Open watches.")](size_t count) {
          gauge.Set(static_cast<double>(count));
        }),
        service_(host.authenticator(), hub_, log_.link()),
        lag_(AddGauge(host, "slipway_watch_lag_events",
                      "How far the slowest subscriber is behind the event log.")),
        connected_(AddGauge(host, "slipway_watch_log_connected",
                            "1 while the watcher follows the experiment service's event log.")) {}

  std::vector<grpc::Service*> services() override { return {&service_}; }
  void AddQueues(grpc::ServerBuilder& builder) override { service_.AddQueues(builder); }
  void DrainQueues() override { service_.Drain(); }

  absl::Status Start() override {
    service_.Start();
    tail_.Start([this](grpc::ClientContext& context) { Tail(context); });
    ticker_ = std::thread([this] { SendBookmarksUntilStopped(); });
    if (is_remote_) watchdog_ = std::thread([this] { InterruptSilentTails(); });
    return absl::OkStatus();
  }

  void Stop() override {
    stopped_.Notify();
    if (ticker_.joinable()) ticker_.join();
    if (watchdog_.joinable()) watchdog_.join();
    tail_.Stop();
    hub_.Close(
        absl::UnavailableError("the watcher is shutting down; resume from the last sequence"));
  }

 private:
  // A few at a time, and less often to a crowd: thousands would hold up the events behind them.
  void SendBookmarksUntilStopped() {
    constexpr size_t kBookmarksAtOnce = 4;
    constexpr absl::Duration kLeastPause = absl::Milliseconds(12);
    // Proxies end a stream that has been idle for a minute.
    constexpr absl::Duration kLongestRound = absl::Seconds(30);
    while (true) {
      const size_t parts = hub_.size() / kBookmarksAtOnce + 1;
      const absl::Duration round =
          std::max(bookmark_interval_, std::min(kLeastPause * parts, kLongestRound));
      for (size_t part = 0; part < parts; ++part) {
        if (stopped_.WaitForNotificationWithTimeout(round / parts)) return;
        if (part == 0) lag_.Set(static_cast<double>(hub_.GreatestLag()));
        hub_.SendBookmarks(part, parts);
      }
    }
  }

  // The next call goes to the next replica.
  void InterruptSilentTails() {
    while (!stopped_.WaitForNotificationWithTimeout(kSilenceCheck)) {
      if (++silent_checks_ > kMaxSilentChecks) tail_.Interrupt();
    }
  }

  void Tail(grpc::ClientContext& context) {
    silent_checks_ = 0;
    log_.link().Authorize(context);
    internal::v1::TailEventsRequest request;
    if (const std::optional<uint64_t> head = hub_.head()) request.set_after_sequence(*head);
    const auto stream = log_->TailEvents(&context, request);
    for (internal::v1::TailEventsResponse response; stream->Read(&response);) {
      silent_checks_ = 0;
      connected_.Set(1);
      last_failure_ = absl::StatusCode::kOk;
      hub_.Publish(std::exchange(response, {}));
    }
    absl::Status status = FromGrpc(stream->Finish());
    if (silent_checks_ > kMaxSilentChecks) {
      status = absl::DeadlineExceededError("the experiment service has fallen silent");
    }
    connected_.Set(0);
    if (absl::IsOutOfRange(status)) hub_.Reset(status);
    if (std::exchange(last_failure_, status.code()) != status.code() &&
        !stopped_.HasBeenNotified()) {
      log::Warning("the event log cannot be followed", {{"error", status}});
    }
  }

  const absl::Duration bookmark_interval_;
  const bool is_remote_;
  Peer<internal::v1::EventLogService> log_;
  Hub hub_;
  WatcherService service_;
  prometheus::Gauge& lag_;
  prometheus::Gauge& connected_;
  // Keeps a lasting failure to one log line. Only the tail's thread uses it.
  absl::StatusCode last_failure_ = absl::StatusCode::kOk;
  std::atomic<int> silent_checks_ = 0;
  absl::Notification stopped_;
  StreamKeeper tail_;
  std::thread ticker_;
  std::thread watchdog_;
};

}  // namespace

void Options::AddTo(Flags& flags) {
  flags.Add("bookmark-interval", bookmark_interval, "How often an idle watch carries a bookmark");
}

absl::StatusOr<std::unique_ptr<Component>> CreateComponent(Host& host, const Options& options) {
  if (options.bookmark_interval < absl::Milliseconds(10)) {
    return absl::InvalidArgumentError("--bookmark-interval: must be at least 10ms");
  }
  return std::make_unique<WatcherComponent>(host, options);
}

}  // namespace slipway::watcher

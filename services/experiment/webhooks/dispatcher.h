#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "common/event/event_loop.h"
#include "common/http/client.h"
#include "services/experiment/election/leader_elector.h"
#include "services/experiment/store/events.h"
#include "services/experiment/webhooks/outbox.h"
#include "services/experiment/webhooks/registry.h"

namespace prometheus {
class Counter;
class Gauge;
class Registry;
}  // namespace prometheus

namespace slipway::experiment {

// Delivers events to webhooks while its replica leads. A cursor is stored only after its
// deliveries, so the next leader repeats a few and misses none.
class WebhookDispatcher {
 public:
  // The store must be closed before this is destroyed.
  WebhookDispatcher(EventStore& events, const WebhookRegistry& registry, LeaderElector& elector,
                    prometheus::Registry& metrics);
  ~WebhookDispatcher() { loop_.Stop(); }

  void Start() { loop_.Start(); }
  void Stop();

  // Has it look for changed webhooks now, and not within a second. Thread-safe.
  void Refresh();

 private:
  struct Hook {
    StoredWebhook stored;
    absl::StatusOr<WebhookRegistry::Receiver> receiver;
    Outbox outbox;
    // By sequence.
    std::map<uint64_t, OperationHandle> requests;
    OperationHandle timer;
    // There has been a delivery, or a failure, since its status was stored.
    bool has_news = false;
    bool awaits_connection = false;
  };

  // The connections that some webhooks share: see SiteOf.
  struct Site {
    int requests = 0;
    // The keys of those that wait for a connection.
    std::deque<std::string> waiting;
  };

  void SetLeading(bool leads);
  void OnTick();
  absl::Status LoadIfChanged(bool even_if_not);
  void Drop(const std::string& key);
  void FollowLog();
  void Advance(const std::string& key);
  void Send(const std::string& key, Hook& hook, const v1::Event& event);
  void OnAnswer(const std::string& key, uint64_t sequence, const http::ClientResponse& response);
  void ServeWaiting(const std::string& site_key);
  void StoreStatuses(bool even_idle);

  EventStore& events_;
  const WebhookRegistry& registry_;
  prometheus::Counter* delivered_ = nullptr;
  prometheus::Counter* failed_ = nullptr;
  prometheus::Gauge* failing_ = nullptr;
  std::atomic<bool> follows_log_ = false;
  std::atomic<bool> log_has_grown_ = false;
  std::atomic<bool> refresh_is_due_ = false;

  // Only the loop touches the rest, which therefore goes before it.
  EventLoop loop_;
  std::unique_ptr<http::Client> client_;
  bool leads_ = false;
  int ticks_ = 0;
  OperationHandle tick_;
  std::optional<std::string> version_;
  // The webhooks have been told of all events up to here.
  std::optional<uint64_t> tail_;
  std::map<std::string, Hook> hooks_;
  // Their keys, by the experiment that each is for, or else by its namespace and a space.
  std::multimap<std::string, std::string> by_subject_;
  std::map<std::string, Site> sites_;
};

}  // namespace slipway::experiment

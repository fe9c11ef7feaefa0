#include "services/experiment/webhooks/dispatcher.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <set>
#include <utility>

#include "common/base/log.h"
#include "common/base/text.h"
#include "services/experiment/webhooks/message.h"

namespace slipway::experiment {
namespace {

constexpr absl::Duration kWebhookTick = absl::Seconds(1);
// So often all webhooks are read, and the cursors of idle ones stored.
constexpr int kTicksInRound = 60;
constexpr absl::Duration kDeliveryTimeout = absl::Seconds(15);
constexpr size_t kMaxAnswerBytes = 1 << 20;
constexpr int kMostRequestsToSite = 64;

std::string SubjectOf(const v1::Webhook& webhook) {
  return webhook.experiment_id().empty() ? webhook.namespace_() + " " : webhook.experiment_id();
}

// A user may have thousands of webhooks for single experiments, so those of one origin share their
// connections. One for a namespace has its own.
std::string SiteOf(const StoredWebhook& webhook) {
  const v1::Webhook& shown = webhook.shown();
  return shown.experiment_id().empty() ? webhook.uid()
                                       : absl::StrCat(shown.origin(), " ", shown.owner());
}

// Empty for a success. The receiver's own words are not shown, as they may be another tenant's.
std::string DeliveryError(const http::ClientResponse& response) {
  if (response.code == 0) return Abridge(response.body, 300);
  if (response.code / 100 == 2) return "";
  return absl::StrCat("the receiver answered with HTTP status ", response.code,
                      response.code / 100 == 3 ? ", and redirects are not followed" : "",
                      response.code == http::kGone ? ", so the webhook was paused" : "");
}

}  // namespace

WebhookDispatcher::WebhookDispatcher(EventStore& events, const WebhookRegistry& registry,
                                     LeaderElector& elector, prometheus::Registry& metrics)
    : events_(events), registry_(registry) {
  auto& tries = prometheus::BuildCounter()
                    .Name("slipway_webhook_deliveries_total")
                    .Help("Tries to deliver an event to a webhook, by outcome.")
                    .Register(metrics);
  delivered_ = &tries.Add({{"outcome", "delivered"}});
  failed_ = &tries.Add({{"outcome", "failed"}});
  failing_ = &prometheus::BuildGauge()
                  .Name("slipway_webhooks_failing")
                  .Help("Webhooks that are not paused, and have a delivery that fails.")
                  .Register(metrics)
                  .Add({});
  events.AddFollower([this](const Totals& /*totals*/) {
    if (follows_log_ && !log_has_grown_.exchange(true)) loop_.Post([this] { FollowLog(); });
  });
  elector.Subscribe(
      {.elected = [this](const auto&, const auto&) { loop_.Post([this] { SetLeading(true); }); },
       .deposed = [this] { loop_.Post([this] { SetLeading(false); }); }});
}

void WebhookDispatcher::Stop() {
  loop_.Post([this] {
    StoreStatuses(/*even_idle=*/true);
    SetLeading(false);
  });
  loop_.Stop();
}

void WebhookDispatcher::Refresh() {
  if (refresh_is_due_.exchange(true)) return;
  loop_.Post([this] {
    refresh_is_due_ = false;
    if (leads_) LoadIfChanged(/*even_if_not=*/false).IgnoreError();
  });
}

void WebhookDispatcher::SetLeading(bool leads) {
  leads_ = leads;
  follows_log_ = false;
  tick_ = nullptr;
  hooks_.clear();
  by_subject_.clear();
  sites_.clear();
  version_.reset();
  tail_.reset();
  failing_->Set(0);
  if (leads) OnTick();
}

void WebhookDispatcher::OnTick() {
  tick_ = loop_.After(kWebhookTick, [this] { OnTick(); });
  const bool ends_round = ++ticks_ % kTicksInRound == 0;
  StoreStatuses(ends_round);
  if (const absl::Status loaded = LoadIfChanged(ends_round); !loaded.ok()) {
    log::Warning("cannot read the webhooks", {{"error", loaded}});
  }
  FollowLog();
}

absl::Status WebhookDispatcher::LoadIfChanged(bool even_if_not) {
  constexpr int kPage = 1000;
  ASSIGN_OR_RETURN(std::string version, registry_.Version());
  if (version == version_ && !even_if_not) return absl::OkStatus();
  std::map<std::string, StoredWebhook> all;
  for (bool has_more = true; has_more;) {
    ASSIGN_OR_RETURN(auto page,
                     registry_.table().List(all.empty() ? "" : all.rbegin()->first, kPage));
    has_more = page.size() == kPage;
    for (StoredWebhook& one : page) {
      const std::string key = registry_.table().NameOf(one).Key();
      all[key] = std::move(one);
    }
  }
  // Before any webhook reads, so that none is behind the tail unknowingly.
  if (!tail_ || hooks_.empty()) {
    ASSIGN_OR_RETURN(const internal::v1::ListEventsResponse now, events_.ListEvents({}));
    tail_ = now.head();
  }
  version_ = std::move(version);

  std::vector<std::string> outdated;
  for (const auto& [key, hook] : hooks_) {
    const auto found = all.find(key);
    if (found == all.end() || found->second.uid() != hook.stored.uid() ||
        found->second.revision() != hook.stored.revision()) {
      outdated.push_back(key);
    }
  }
  for (const std::string& key : outdated) Drop(key);
  for (const auto& [key, stored] : all) {
    if (stored.shown().paused() || hooks_.contains(key)) continue;
    const absl::StatusOr<Filter> filter = ParseFilter(stored.shown().filter(), FilterOver::kEvents);
    hooks_.emplace(key, Hook{stored, filter.ok() ? registry_.ReceiverOf(stored) : filter.status(),
                             Outbox(stored, filter.value_or(Filter()))});
    by_subject_.emplace(SubjectOf(stored.shown()), key);
    follows_log_ = true;
    Advance(key);
  }
  follows_log_ = !hooks_.empty();
  return absl::OkStatus();
}

void WebhookDispatcher::Drop(const std::string& key) {
  const auto node = hooks_.extract(key);
  const v1::Webhook& webhook = node.mapped().stored.shown();
  auto entry = by_subject_.lower_bound(SubjectOf(webhook));
  while (entry->second != key) ++entry;
  by_subject_.erase(entry);
  const std::string site_key = SiteOf(node.mapped().stored);
  sites_[site_key].requests -= static_cast<int>(node.mapped().requests.size());
  loop_.Post([this, site_key] { ServeWaiting(site_key); });
}

void WebhookDispatcher::FollowLog() {
  log_has_grown_ = false;
  if (hooks_.empty() || !tail_) return;
  internal::v1::ListEventsRequest request;
  request.set_after_sequence(*tail_);
  absl::StatusOr<internal::v1::ListEventsResponse> page = events_.ListEvents(request);
  std::set<std::string> concerned;
  if (absl::IsOutOfRange(page.status())) {
    page = events_.ListEvents({});
    for (auto& [key, hook] : hooks_) {
      hook.outbox.Recheck();
      concerned.insert(key);
    }
  }
  if (!page.ok()) return;
  for (const v1::Event& event : page->events()) {
    for (const std::string& subject : {event.experiment_id(), event.namespace_() + " "}) {
      for (auto [entry, end] = by_subject_.equal_range(subject); entry != end; ++entry) {
        hooks_.at(entry->second).outbox.Notice(event);
        concerned.insert(entry->second);
      }
    }
  }
  tail_ = page->sequence();
  for (const std::string& key : concerned) Advance(key);
  if (page->sequence() < page->head()) loop_.Post([this] { FollowLog(); });
}

void WebhookDispatcher::Advance(const std::string& key) {
  const auto found = hooks_.find(key);
  if (found == hooks_.end()) return;
  Hook& hook = found->second;
  const absl::Time now = loop_.Now();
  absl::Time next = absl::InfiniteFuture();
  // One page at a time, so that a long replay holds up no other webhook.
  if (const auto request = hook.outbox.WantedPage()) {
    const bool is_read = hook.outbox.TakePage(events_.ListEvents(*request), now).ok();
    if (hook.outbox.WantedPage()) next = is_read ? now : now + kWebhookTick;
  }
  Site& site = sites_[SiteOf(hook.stored)];
  while (site.requests < kMostRequestsToSite) {
    const v1::Event* event = hook.outbox.TakeDue(now);
    if (event == nullptr) break;
    Send(key, hook, *event);
  }
  if (site.requests < kMostRequestsToSite) {
    next = std::min(next, hook.outbox.RetryTime());
  } else if (!std::exchange(hook.awaits_connection, true)) {
    site.waiting.push_back(key);
  }
  hook.timer = next == absl::InfiniteFuture()
                   ? nullptr
                   : loop_.After(next - now, [this, key] { Advance(key); });
}

void WebhookDispatcher::Send(const std::string& key, Hook& hook, const v1::Event& event) {
  const auto on_answer = std::bind_front(&WebhookDispatcher::OnAnswer, this, key, event.sequence());
  OperationHandle& request = hook.requests[event.sequence()];
  ++sites_[SiteOf(hook.stored)].requests;
  if (!hook.receiver.ok()) {
    const http::ClientResponse refusal{.body = std::string(hook.receiver.status().message())};
    request = loop_.After(absl::ZeroDuration(), [on_answer, refusal] { on_answer(refusal); });
    return;
  }
  if (client_ == nullptr) client_ = std::make_unique<http::Client>(loop_);
  const std::string body = WebhookBody(event, hook.stored.shown().format());
  // A repeated submission makes its experiment's webhook anew.
  const std::string& experiment_id = hook.stored.shown().experiment_id();
  const std::string id = absl::StrCat(
      "msg_", experiment_id.empty() ? hook.stored.uid() : experiment_id, "_", event.sequence());
  const http::ConnectionSettings connection{.bypass_proxy = hook.receiver->origin.IsLoopback()};
  request =
      client_->Send({.method = "POST",
                     .url = hook.receiver->url,
                     .headers = WebhookHeaders(id, loop_.Now(), body, hook.receiver->signing_key),
                     .body = body,
                     .connection = std::make_shared<const http::ConnectionSettings>(connection),
                     .timeout = kDeliveryTimeout,
                     .max_body_bytes = kMaxAnswerBytes},
                    on_answer);
}

void WebhookDispatcher::OnAnswer(const std::string& key, uint64_t sequence,
                                 const http::ClientResponse& response) {
  Hook& hook = hooks_.at(key);
  const std::string site_key = SiteOf(hook.stored);
  // It owns the arguments.
  const OperationHandle request = std::move(hook.requests.extract(sequence).mapped());
  --sites_[site_key].requests;
  hook.has_news = true;
  if (const std::string error = DeliveryError(response); error.empty()) {
    delivered_->Increment();
    hook.outbox.OnDelivered(sequence, loop_.Now());
  } else {
    failed_->Increment();
    if (hook.outbox.Status().error().empty()) {
      log::Warning("a webhook fails", {{"namespace", hook.stored.shown().namespace_()},
                                       {"webhook", hook.stored.shown().name()},
                                       {"error", error}});
    }
    const bool is_gone = response.code == http::kGone;
    hook.outbox.OnFailed(sequence, error, is_gone ? absl::InfiniteDuration() : response.retry_after,
                         loop_.Now());
    if (is_gone) hook.stored.mutable_shown()->set_paused(true);
  }
  ServeWaiting(site_key);
  Advance(key);
}

void WebhookDispatcher::ServeWaiting(const std::string& site_key) {
  Site& site = sites_[site_key];
  while (!site.waiting.empty() && site.requests < kMostRequestsToSite) {
    const std::string key = std::move(site.waiting.front());
    site.waiting.pop_front();
    if (const auto found = hooks_.find(key); found != hooks_.end()) {
      found->second.awaits_connection = false;
      Advance(key);
    }
  }
  if (site.requests == 0 && site.waiting.empty()) sites_.erase(site_key);
}

void WebhookDispatcher::StoreStatuses(bool even_idle) {
  std::vector<std::string> over;
  int failing = 0;
  for (auto& [key, value] : hooks_) {
    Hook& hook = value;
    hook.outbox.SkipTo(tail_.value_or(0));
    const v1::WebhookStatus status = hook.outbox.Status();
    const WebhookCursor cursor = hook.outbox.Cursor();
    const v1::WebhookStatus& before = hook.stored.shown().status();
    failing += status.error().empty() ? 0 : 1;
    const v1::Webhook& shown = hook.stored.shown();
    // One that is paused here has been answered with 410.
    const bool is_finished =
        hook.outbox.is_finished() || (shown.paused() && !shown.experiment_id().empty());
    const bool is_due = is_finished || hook.has_news || status.error() != before.error() ||
                        status.gap_time().seconds() != before.gap_time().seconds() ||
                        (even_idle && cursor.read() != hook.stored.cursor().read());
    if (!is_due) continue;
    const auto note = [&](StoredWebhook& stored) {
      if (stored.uid() != hook.stored.uid() || stored.revision() != hook.stored.revision()) {
        return absl::AbortedError("a caller has changed it");
      }
      *stored.mutable_shown()->mutable_status() = status;
      *stored.mutable_cursor() = cursor;
      stored.mutable_shown()->set_paused(hook.stored.shown().paused());
      return absl::OkStatus();
    };
    const auto& table = registry_.table();
    const ScopedName name = table.NameOf(hook.stored);
    const auto stored = is_finished ? table.Remove(name, note) : table.Modify(name, note);
    if (absl::IsAborted(stored.status()) || absl::IsNotFound(stored.status())) {
      version_.reset();
    } else if (!stored.ok()) {
      break;  // The store is in trouble, and would keep each of the rest waiting as long.
    } else {
      hook.stored = *stored;
      hook.has_news = false;
      if (is_finished || stored->shown().paused()) over.push_back(key);
    }
  }
  for (const std::string& key : over) Drop(key);
  failing_->Set(failing);
}

}  // namespace slipway::experiment

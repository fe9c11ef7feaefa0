#include "services/watcher/hub.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <random>
#include <thread>

namespace slipway::watcher {
namespace {

using testing::ElementsAre;

// The experiment service's log, and the tail of it that feeds a hub.
class Log {
 public:
  void Append(const std::string& id, v1::Phase phase = v1::PHASE_RUNNING) {
    const std::lock_guard lock(mutex_);
    v1::Event& event = events_.emplace_back();
    event.set_sequence(events_.size());
    event.set_experiment_id(id);
    event.set_phase(phase);
  }

  internal::v1::ListEventsResponse List(const internal::v1::ListEventsRequest& request) {
    const std::lock_guard lock(mutex_);
    internal::v1::ListEventsResponse page;
    page.set_head(events_.size());
    uint64_t cursor = request.has_after_sequence() ? request.after_sequence() : events_.size();
    for (; cursor < events_.size() && page.events_size() < 100; ++cursor) {
      const std::string& id = request.experiment_id();
      if (id.empty() || id == events_[cursor].experiment_id()) *page.add_events() = events_[cursor];
    }
    page.set_sequence(cursor);
    return page;
  }

  // Publishes one page. False if the hub was up to date.
  bool Feed(Hub& hub) {
    internal::v1::ListEventsRequest request;
    if (hub.head()) request.set_after_sequence(*hub.head());
    const internal::v1::ListEventsResponse page = List(request);
    internal::v1::TailEventsResponse response;
    *response.mutable_events() = page.events();
    response.set_sequence(page.sequence());
    hub.Publish(response);
    return !page.events().empty();
  }

 private:
  std::mutex mutex_;
  std::deque<v1::Event> events_;
};

// A subscriber whose operations complete only when the test says so.
class Subscriber : public Subscription::Port {
 public:
  Subscriber(Hub& hub, Log& log, const v1::WatchExperimentsRequest& filter)
      : log_(log), subscription_(std::make_shared<Subscription>(filter, *this)) {
    hub.Add(subscription_);
  }

  void Fetch(const internal::v1::ListEventsRequest& request) override {
    EXPECT_FALSE(fetch_.exchange(&request));
  }
  void Write(const v1::WatchExperimentsResponse& response) override {
    EXPECT_FALSE(write_.exchange(&response));
  }
  void Finish(const absl::Status& status) override { end = status; }

  // False if no operation was under way.
  bool Step() {
    if (const internal::v1::ListEventsRequest* request = fetch_.exchange(nullptr)) {
      ++fetches;
      subscription_->OnFetched(log_.List(*request));
      return true;
    }
    const v1::WatchExperimentsResponse* response = write_.exchange(nullptr);
    if (response == nullptr) return false;
    for (const v1::Event& event : response->events()) {
      EXPECT_GT(event.sequence(), cursor);
      seen.push_back(event.sequence());
    }
    EXPECT_GE(response->sequence(), cursor);
    cursor = response->sequence();
    subscription_->OnWritten(true);
    return true;
  }

  void Drain() {
    while (Step()) {
    }
  }

  std::vector<uint64_t> seen;
  uint64_t cursor = 0;
  int fetches = 0;
  std::optional<absl::Status> end;

 private:
  Log& log_;
  std::shared_ptr<Subscription> subscription_;
  std::atomic<const internal::v1::ListEventsRequest*> fetch_ = nullptr;
  std::atomic<const v1::WatchExperimentsResponse*> write_ = nullptr;
};

v1::WatchExperimentsRequest After(uint64_t sequence) {
  v1::WatchExperimentsRequest filter;
  filter.set_after_sequence(sequence);
  return filter;
}

std::vector<uint64_t> Range(uint64_t first, uint64_t last, uint64_t stride = 1) {
  std::vector<uint64_t> numbers;
  for (uint64_t number = first; number <= last; number += stride) numbers.push_back(number);
  return numbers;
}

class HubTest : public testing::Test {
 protected:
  void FeedAll() {
    while (log.Feed(hub)) {
    }
  }

  Hub hub{[](size_t /*count*/) {}};
  Log log;
};

TEST_F(HubTest, NowIsTheLogsHeadEvenWhileTheHubIsBehind) {
  FeedAll();
  log.Append("a");
  Subscriber subscriber(hub, log, {});
  subscriber.Drain();
  EXPECT_EQ(subscriber.cursor, 1);
  log.Append("a");
  FeedAll();
  subscriber.Drain();
  EXPECT_THAT(subscriber.seen, ElementsAre(2));
}

TEST_F(HubTest, EventsFromBeforeTheHubConnectedAreNotMissed) {
  Subscriber subscriber(hub, log, {});
  subscriber.Drain();
  log.Append("a");
  FeedAll();
  subscriber.Drain();
  EXPECT_THAT(subscriber.seen, ElementsAre(1));
}

TEST_F(HubTest, AStalledSubscriberDelaysNobodyAndCatchesUpFromTheLog) {
  FeedAll();
  Subscriber stalled(hub, log, After(0));
  Subscriber quick(hub, log, After(0));
  stalled.Step();
  constexpr uint64_t kCount = 3 * Subscription::kMaxQueuedEvents;
  for (uint64_t count = 0; count < kCount; ++count) {
    log.Append("a");
    FeedAll();
    quick.Drain();
  }
  EXPECT_EQ(quick.seen, Range(1, kCount));
  EXPECT_EQ(quick.fetches, 1);
  EXPECT_EQ(hub.GreatestLag(), kCount);
  stalled.Drain();
  EXPECT_EQ(stalled.seen, quick.seen);
  EXPECT_GT(stalled.fetches, 1);
  EXPECT_EQ(hub.GreatestLag(), 0);
}

TEST_F(HubTest, AWatchOfOneExperimentEndsAtATerminalEventThatItsFilterHides) {
  FeedAll();
  log.Append("a");
  v1::WatchExperimentsRequest filter;
  filter.set_experiment_id("a");
  filter.set_phase(v1::PHASE_RUNNING);
  Subscriber subscriber(hub, log, filter);
  subscriber.Drain();
  log.Append("b", v1::PHASE_FAILED);
  FeedAll();
  EXPECT_EQ(subscriber.end, std::nullopt);
  log.Append("a", v1::PHASE_FAILED);
  FeedAll();
  subscriber.Drain();
  EXPECT_THAT(subscriber.seen, ElementsAre(1));
  EXPECT_EQ(subscriber.end, absl::OkStatus());
}

TEST_F(HubTest, ABookmarkCarriesAnIdleWatchPastEventsThatItsFilterHides) {
  FeedAll();
  v1::WatchExperimentsRequest filter;
  filter.set_tag("rare");
  Subscriber subscriber(hub, log, filter);
  subscriber.Drain();
  log.Append("a");
  FeedAll();
  hub.SendBookmarks();
  subscriber.Drain();
  EXPECT_TRUE(subscriber.seen.empty());
  EXPECT_EQ(subscriber.cursor, 1);
}

TEST_F(HubTest, ClosingEndsPresentAndLaterSubscribers) {
  Subscriber present(hub, log, {});
  hub.Close(absl::UnavailableError("closed"));
  Subscriber later(hub, log, {});
  present.Drain();
  EXPECT_EQ(present.end, absl::UnavailableError("closed"));
  EXPECT_EQ(later.end, absl::UnavailableError("closed"));
}

TEST_F(HubTest, SubscribersOnTheirOwnThreadsSeeEachEventOnceAndInOrder) {
  constexpr uint64_t kCount = 4000;
  std::deque<Subscriber> subscribers;
  std::vector<std::jthread> threads;
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  for (uint64_t count = 0; count < kCount; ++count) {
    log.Append(count % 2 == 0 ? "odd" : "even");
    if (random() % 20 == 0) log.Feed(hub);
    if (random() % 50 == 0) hub.SendBookmarks();
    if (count % 500 != 0) continue;
    v1::WatchExperimentsRequest filter = After(0);
    if (subscribers.size() % 2 == 1) filter.set_experiment_id("even");
    threads.emplace_back(
        [&one = subscribers.emplace_back(hub, log, filter)](const std::stop_token& stop) {
          while (!stop.stop_requested()) {
            if (!one.Step()) std::this_thread::yield();
          }
        });
  }
  FeedAll();
  threads.clear();
  for (size_t index = 0; index < subscribers.size(); ++index) {
    subscribers[index].Drain();
    EXPECT_EQ(subscribers[index].seen, index % 2 == 1 ? Range(2, kCount, 2) : Range(1, kCount));
  }
}

}  // namespace
}  // namespace slipway::watcher

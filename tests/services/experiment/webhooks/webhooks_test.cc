#include <gmock/gmock.h>

#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "services/experiment/webhooks/allowed_hosts.h"
#include "services/experiment/webhooks/message.h"
#include "services/experiment/webhooks/outbox.h"

namespace slipway::experiment {
namespace {

bool Allows(std::vector<std::string> patterns, const std::string& url, bool has_users = true) {
  const std::optional<http::Origin> origin = http::Origin::Of(url);
  return origin && AllowedHosts::Parse(std::move(patterns), has_users).value().Check(*origin).ok();
}

TEST(AllowedHosts, AUrlIsJudgedByTheHostThatWouldBeCalled) {
  EXPECT_TRUE(Allows({"Hooks.example"}, "https://HOOKS.example:8443/a"));
  EXPECT_TRUE(Allows({"*.example:443"}, "https://a.b.example/"));
  EXPECT_FALSE(Allows({"*.example:443"}, "http://a.example/"));
  EXPECT_FALSE(Allows({"*.hooks.example"}, "https://badhooks.example/"));
  EXPECT_FALSE(Allows({"hooks.example"}, "https://hooks.example@other.example/"));
  EXPECT_FALSE(Allows({"hooks.example"}, "https://other.example/#@hooks.example"));
  EXPECT_FALSE(Allows({"*"}, "ftp://hooks.example/"));
  EXPECT_FALSE(Allows({}, "https://hooks.example/"));
  EXPECT_TRUE(Allows({}, "https://hooks.example/", /*has_users=*/false));
  EXPECT_FALSE(Allows({"a.example"}, "https://hooks.example/", /*has_users=*/false));
  EXPECT_FALSE(AllowedHosts::Parse({"https://hooks.example"}, true).ok());
}

TEST(WebhookBody, AJobsTextCannotMentionOrLinkInSlack) {
  v1::Event event;
  event.set_type(v1::EVENT_TYPE_PHASE_CHANGED);
  event.set_phase(v1::PHASE_FAILED);
  event.set_namespace_("lab");
  event.set_name("<!channel>");
  event.set_experiment_id("x-1");
  event.set_message("a & \"b\"");
  EXPECT_EQ(WebhookBody(event, v1::WEBHOOK_FORMAT_SLACK),
            R"({"mrkdwn":false,"text":"lab/&lt;!channel&gt; (x-1) failed: a &amp; \"b\""})");
}

// A log of events, and a webhook whose dispatcher may be replaced at any moment.
class OutboxWorld {
 public:
  explicit OutboxWorld(unsigned seed) : random_(seed) {
    webhook_.mutable_shown()->set_namespace_("ours");
  }

  void Step(bool with_faults) {
    now_ += absl::Minutes(1);
    const unsigned choice = random_() % 100;
    if (with_faults && choice < 30) Append();
    if (with_faults && choice == 30 && outbox_) *webhook_.mutable_cursor() = outbox_->Cursor();
    if (!outbox_ || (with_faults && choice == 31)) Restart();
    outbox_->SkipTo(log_.size());
    if (const auto request = outbox_->WantedPage(); request && choice % 3 == 0) Read(*request);
    while (const v1::Event* event = outbox_->TakeDue(now_)) Receive(*event);
    if (under_way_.empty()) return;
    const uint64_t sequence =
        under_way_
            .extract(std::next(under_way_.begin(), static_cast<int>(random_() % under_way_.size())))
            .value();
    if (with_faults && choice % 4 == 0) return outbox_->OnFailed(sequence, "down", {}, now_);
    outbox_->OnDelivered(sequence, now_);
    owed_.erase(sequence);
  }

  const std::set<uint64_t>& owed() const { return owed_; }
  bool is_at_head() const { return outbox_->Status().sequence() == log_.size(); }

 private:
  void Append() {
    v1::Event& event = log_.emplace_back();
    event.set_sequence(log_.size());
    event.set_namespace_(random_() % 3 == 0 ? "theirs" : "ours");
    event.set_experiment_id(absl::StrCat(event.namespace_(), random_() % 2 * (random_() % 12)));
    if (event.namespace_() == "ours") owed_.insert(event.sequence());
    if (outbox_) outbox_->Notice(event);
  }

  void Restart() {
    outbox_.emplace(webhook_, Filter());
    under_way_.clear();
  }

  void Read(const internal::v1::ListEventsRequest& request) {
    internal::v1::ListEventsResponse page;
    page.set_head(log_.size());
    page.set_sequence(std::min<uint64_t>(request.after_sequence() + 20, log_.size()));
    for (uint64_t at = request.after_sequence(); at < page.sequence(); ++at) {
      const std::string& id = request.experiment_id();
      if (id.empty() || id == log_[at].experiment_id()) *page.add_events() = log_[at];
    }
    EXPECT_TRUE(outbox_->TakePage(page, now_).ok());
  }

  void Receive(const v1::Event& event) {
    EXPECT_EQ(event.namespace_(), "ours");
    for (const uint64_t earlier : owed_) {
      if (earlier >= event.sequence()) break;
      EXPECT_NE(log_[earlier - 1].experiment_id(), event.experiment_id()) << "out of order";
    }
    under_way_.insert(event.sequence());
    EXPECT_LE(under_way_.size(), Outbox::kMostAtOnce);
  }

  std::mt19937 random_;
  absl::Time now_;
  std::vector<v1::Event> log_;
  StoredWebhook webhook_;
  std::optional<Outbox> outbox_;
  std::set<uint64_t> owed_;
  std::set<uint64_t> under_way_;
};

TEST(Outbox, EveryEventArrivesInItsExperimentsOrderThroughFailuresAndRestarts) {
  for (unsigned seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    OutboxWorld world(seed);
    for (int step = 0; step < 600; ++step) world.Step(/*with_faults=*/true);
    for (int step = 0; step < 2000; ++step) world.Step(/*with_faults=*/false);
    ASSERT_THAT(world.owed(), testing::IsEmpty());
    ASSERT_TRUE(world.is_at_head());
  }
}

TEST(Outbox, EventsThatRetentionHasTakenAreMarkedAsAGap) {
  StoredWebhook webhook;
  webhook.mutable_cursor()->set_read(5);
  Outbox outbox(webhook, {});
  ASSERT_TRUE(outbox.TakePage(absl::OutOfRangeError(""), absl::FromUnixSeconds(9)).ok());
  EXPECT_EQ(outbox.Status().gap_time().seconds(), 9);
  EXPECT_EQ(outbox.WantedPage().value_or(internal::v1::ListEventsRequest()).DebugString(),
            "after_sequence: 0\n");
}

}  // namespace
}  // namespace slipway::experiment

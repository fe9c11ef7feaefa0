#include <gmock/gmock.h>
#include <prometheus/registry.h>

#include <semaphore>
#include <thread>

#include "services/submitter/core/submitter.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter {
namespace {

using testing::ElementsAre;

// Its calls come on the core's loop.
struct FakeBackend : Backend {
  ProbeAnswers Probe(const Job&, const std::vector<v1::Replica>& replicas, ProbeKind) override {
    return ProbeAnswers(replicas.size(), "");
  }
  absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job&, const v1::Replica&,
                                                    const ExecCommand&) override {
    return absl::UnimplementedError("a fake");
  }
  absl::Status Start(const BackendContext& context) override {
    logs = &context.logs;
    return absl::OkStatus();
  }
  absl::StatusOr<Findings> Check(const Job&, bool) override { return Findings(); }
  void Launch(std::shared_ptr<const Job> job, History given) override {
    calls.push_back("launch " + job->plan.experiment_id());
    history = std::move(given);
  }
  void Stop(const AttemptKey& key) override { calls.push_back("stop " + key.experiment_id); }
  void Forget(const AttemptKey& key) override { calls.push_back("forget " + key.experiment_id); }
  void CollectOrphans(const std::string&, const std::set<std::string>&) override {
    calls.emplace_back("collect");
  }

  const LogStore* logs = nullptr;
  std::vector<std::string> calls;
  History history;
};

// Pulls from a source on its loop, as a reactor does.
template <typename Message>
class Reader {
 public:
  template <typename Open>
  Reader(EventLoop& loop, Open open) : loop_(loop) {
    loop_.Call([&] { source_ = *open([this] { woken_.release(); }); });
  }
  ~Reader() {
    loop_.Call([this] { source_.reset(); });
  }

  // Nothing at the end of the stream, and without `wait` if there is no message yet.
  std::optional<Message> Next(bool wait = true) {
    for (Message message;; woken_.acquire()) {
      const Pulled pulled = *loop_.Call([&] { return source_->Pull(message); });
      if (pulled == Pulled::kMessage) return message;
      if (pulled == Pulled::kEnd || !wait) return std::nullopt;
    }
  }

 private:
  EventLoop& loop_;
  std::counting_semaphore<> woken_{0};
  std::unique_ptr<Source<Message>> source_;
};

class CoreTest : public testing::Test {
 protected:
  CoreTest() {
    leader.set_epoch(1);
    leader.set_installation_id("store");
    leader.set_sequence(100);
    Restart();
  }

  // Nothing is written at a shutdown, so this is as good as a crash.
  void Restart() {
    submitter.reset();
    metrics = std::make_unique<prometheus::Registry>();
    auto made = std::make_unique<FakeBackend>();
    backend = made.get();
    submitter =
        *Submitter::Create({scratch.path(), 1 << 20, absl::Hours(1)}, std::move(made), *metrics);
  }

  void Start(const std::string& id, int workers = 1) {
    internal::v1::ApplyOrdersRequest request;
    *request.mutable_leader() = leader;
    *request.add_orders()->mutable_start() = MakePlan(id, {{"Worker", workers}});
    ASSERT_TRUE(submitter->core_loop().Call([&] { return submitter->core().Apply(request); }).ok());
  }

  void Collect() {
    internal::v1::CollectOrphansRequest request;
    *request.mutable_leader() = leader;
    const auto collect = [&] { return submitter->core().CollectOrphans(request); };
    ASSERT_TRUE(submitter->core_loop().Call(collect).ok());
  }

  void Send(const std::string& id, Report report) {
    submitter->core().Send({id, 1}, std::move(report));
  }

  std::vector<std::string> Calls() {
    return submitter->core_loop().Call([this] { return backend->calls; });
  }

  Reader<internal::v1::ObserveAttemptsResponse> Observe() {
    return {submitter->core_loop(),
            [this](Wake wake) { return submitter->core().Observe(leader, std::move(wake)); }};
  }

  ScratchDirectory scratch;
  internal::v1::Leader leader;
  std::unique_ptr<prometheus::Registry> metrics;
  FakeBackend* backend = nullptr;
  std::unique_ptr<Submitter> submitter;
};

TEST_F(CoreTest, AVerdictSurvivesARestart) {
  Start("a", 2);
  Send("a", {.replicas = {Running("Worker", 0), Exited("Worker", 1, 1, 5)}, .memo = "uid"});
  EXPECT_THAT(Calls(), ElementsAre("launch a", "stop a"));

  Restart();
  EXPECT_THAT(Calls(), ElementsAre("launch a", "stop a"));
  EXPECT_TRUE(backend->history.adopt_only);
  EXPECT_EQ(backend->history.memo, "uid");

  // The failed replica's object is gone, and the stopped one ended within the same second.
  Send("a", {.replicas = {Exited("Worker", 0, 2, 5)}, .gone = true});
  EXPECT_EQ(Calls().back(), "forget a");
  Restart();
  EXPECT_THAT(Calls(), ElementsAre());
  EXPECT_EQ(Observe().Next()->observations(0).message(), "worker-1 exited with code 1");
}

TEST_F(CoreTest, AcceptanceIsNoNewsButIsInTheSnapshot) {
  auto early = Observe();
  ASSERT_TRUE(early.Next()->snapshot_complete());
  Start("a");
  EXPECT_FALSE(early.Next(/*wait=*/false));
  EXPECT_EQ(Observe().Next()->observations(0).state(), internal::v1::ATTEMPT_STATE_WAITING);

  Send("a", {.waiting = "waiting for memory"});
  EXPECT_EQ(early.Next()->observations(0).message(), "waiting for memory");
  Send("a", {.waiting = "waiting for memory"});
  EXPECT_FALSE(early.Next(/*wait=*/false));
}

TEST_F(CoreTest, AfterARestoreOrphansAreNeverCollected) {
  Collect();
  leader.set_sequence(90);  // One leader's calls may overtake each other.
  Collect();
  EXPECT_THAT(Calls(), ElementsAre("collect", "collect"));

  leader.set_epoch(2);
  Start("a");
  Restart();
  leader.set_epoch(3);
  leader.set_sequence(500);
  Collect();
  EXPECT_THAT(Calls(), ElementsAre("launch a"));
}

TEST_F(CoreTest, ReportsFromManyThreadsAllArrive) {
  constexpr size_t kJobs = 8;
  auto observer = Observe();
  std::vector<std::jthread> threads;
  threads.reserve(kJobs);
  for (size_t job = 0; job < kJobs; ++job) {
    threads.emplace_back([this, id = std::to_string(job)] {
      Start(id);
      Send(id, {.replicas = {Running("Worker", 0)}});
      Send(id, {.replicas = {Exited("Worker", 0, 0, 1)}, .gone = true});
    });
  }
  std::set<std::string> succeeded;
  while (succeeded.size() < kJobs) {
    const internal::v1::ObserveAttemptsResponse response = *observer.Next();
    for (const internal::v1::AttemptObservation& each : response.observations()) {
      if (each.state() != internal::v1::ATTEMPT_STATE_SUCCEEDED) continue;
      EXPECT_TRUE(succeeded.insert(each.experiment_id()).second);
    }
  }
}

TEST_F(CoreTest, AFollowerGetsEveryLineOfAConcurrentWriterAndThenAnEnd) {
  constexpr int kLines = 2000;
  v1::StreamLogsRequest request;
  request.set_id("a");
  request.set_attempt(1);
  request.set_follow(true);
  Reader<v1::StreamLogsResponse> follower(submitter->feeds_loop(), [&](Wake wake) {
    return submitter->feeds().Open(request, std::move(wake));
  });
  const std::jthread job([this] {
    Start("a");
    LogWriter writer = *backend->logs->OpenWriter({"a", 1}, {"Worker", 0});
    for (int line = 0; line < kLines; ++line) {
      EXPECT_TRUE(writer.Append(At(0), std::to_string(line) + "\n").ok() && writer.Flush().ok());
    }
    Send("a", {.replicas = {Exited("Worker", 0, 0, 1)}, .gone = true});
  });
  int lines = 0;
  while (const auto batch = follower.Next()) {
    for (const v1::LogLine& line : batch->lines()) ASSERT_EQ(line.text(), std::to_string(lines++));
  }
  EXPECT_EQ(lines, kLines);
}

}  // namespace
}  // namespace slipway::submitter

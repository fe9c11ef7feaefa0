// Seeded random workloads through the policy, checked against what it promises.

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "tests/services/experiment/scheduler/world.h"

namespace slipway::experiment {
namespace {

constexpr int kSimulatedGpus = 16;
constexpr std::array<const char*, 3> kTeams = {"a", "b", "c"};

class Simulation {
 public:
  Simulation(unsigned seed, bool with_shares) : random_(seed) {
    for (const char* team : kTeams) {
      guarantee[team] = with_shares ? Pick(0, 5) : 0;
      limit[team] = with_shares ? Pick(8, kSimulatedGpus) : kSimulatedGpus;
      if (!with_shares) continue;
      world.Set(team, absl::StrCat("gpu=", guarantee[team]), absl::StrCat("gpu=", limit[team]))
          .set_weight(Pick(1, 3));
    }
  }

  int Pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }

  Ask RandomAsk() {
    Ask ask{.gpus = Pick(1, 2),
            .replicas = Pick(0, 2) == 0 ? Pick(1, 4) : 1,
            .space = kTeams[Pick(0, 2)],
            .priority = Pick(0, 2),
            .seconds = Pick(20, 400)};
    if (const int kind = Pick(0, 2); kind == 0) ask.preemptible = true;
    // One that may not borrow can run only within its guarantee.
    if (Pick(0, 4) == 0 && ask.gpus * ask.replicas <= guarantee[ask.space]) ask.preemptible = false;
    if (Pick(0, 2) == 0) ask.deadline = ask.seconds + Pick(0, 50);
    return ask;
  }

  std::string NextId() { return absl::StrCat("j", 1000 + world.lives.size()); }

  void CheckBounds() {
    ASSERT_LE(world.Held()[kGpu], kSimulatedGpus);
    for (const char* team : kTeams) ASSERT_LE(world.Held(team)[kGpu], limit[team]);
  }

  void Pass(int seconds) {
    for (const int64_t until = world.now + seconds; world.Step(until);) CheckBounds();
    CheckBounds();
  }

  // Now and then a leader dies part of the way through a decision.
  void Load(int jobs) {
    for (int count = 0; count < jobs; ++count) {
      world.Enqueue(NextId(), RandomAsk());
      if (Pick(0, 3) == 0) {
        world.Settle(Pick(0, 3));
        world.ChangeLeader();
      }
      world.Settle();
      Pass(Pick(0, 40));
    }
  }

  World world{absl::StrCat("gpu=", kSimulatedGpus)};
  std::map<std::string, int> guarantee;
  std::map<std::string, int> limit;

 private:
  std::mt19937 random_;
};

TEST(Simulated, NothingPassesTheCapacityOrALimitAndEveryJobEnds) {
  int preemptions = 0;
  for (unsigned seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    const bool with_shares = seed % 3 != 0;
    Simulation run(seed, with_shares);
    ASSERT_NO_FATAL_FAILURE(run.Load(60));
    ASSERT_NO_FATAL_FAILURE(run.Pass(100'000));
    ASSERT_EQ(run.world.In(QueueEntry::GONE).size(), 60);
    for (const auto& [id, life] : run.world.lives) {
      if (life.ask.preemptible.value_or(with_shares)) continue;
      ASSERT_EQ(life.preemptions, 0) << id;
    }
    preemptions += run.world.preemptions;
  }
  EXPECT_GT(preemptions, 500);
}

TEST(Simulated, NoStreamOfSmallJobsDelaysALargeOnePastTheJobsBeforeIt) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Simulation run(seed, /*with_shares=*/false);
    const auto submit_small = [&run] {
      Ask ask = run.RandomAsk();
      ask.priority = 0;
      ask.replicas = 1;
      run.world.Submit(run.NextId(), ask);
    };
    for (int count = 0; count < 6; ++count) submit_small();
    int64_t free_by = 0;
    for (const auto& [id, life] : run.world.lives) {
      free_by = std::max(free_by, life.last_start + std::max(life.ask.seconds, life.ask.deadline));
    }
    run.world.Submit("large", {.gpus = kSimulatedGpus});
    while (run.world.now <= free_by + World::kGrace) {
      submit_small();
      run.Pass(run.Pick(1, 10));
    }
    ASSERT_GT(run.world.lives["large"].last_start, 0);
    ASSERT_LE(run.world.lives["large"].last_start, free_by + World::kGrace);
  }
}

TEST(Simulated, ALargeJobIsNotStarvedByOtherTeamsThatNeverStopBorrowing) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Simulation run(seed, /*with_shares=*/true);
    run.Load(20);
    // All that is not guaranteed to the others.
    const int gpus = kSimulatedGpus - run.guarantee["a"] - run.guarantee["b"] - run.guarantee["c"];
    run.world.Submit("large", {.gpus = gpus, .space = "d", .seconds = 1});
    for (int count = 0; count < 400 && run.world.lives["large"].last_start < 0; ++count) {
      run.Load(1);
    }
    ASSERT_GT(run.world.lives["large"].last_start, 0);
  }
}

TEST(Simulated, AGuaranteeIsMetWithinOneGrace) {
  int reclaimed = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Simulation run(seed, /*with_shares=*/true);
    const int left = kSimulatedGpus - run.guarantee["a"] - run.guarantee["b"] - run.guarantee["c"];
    run.world.Set("owner", absl::StrCat("gpu=", left));
    run.Load(run.Pick(10, 30));
    const int before = run.world.preemptions;
    const int first = run.Pick(1, left);
    run.world.Submit("first", {.gpus = first, .space = "owner"});
    if (first < left) run.world.Submit("rest", {.gpus = left - first, .space = "owner"});
    reclaimed += run.world.preemptions - before;
    const std::string asked = run.world.Describe();
    run.world.ChangeLeader();
    run.Pass(World::kGrace);
    ASSERT_EQ(run.world.Held("owner", /*with_stopping=*/false)[kGpu], left)
        << asked << "and then:\n"
        << run.world.Describe();
  }
  EXPECT_GT(reclaimed, 200);
}

TEST(Simulated, AVictimThatIsSubmittedAgainPreemptsNobody) {
  int victims = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    Simulation run(seed, /*with_shares=*/seed % 2 == 0);
    World& world = run.world;
    const auto submit = [&] {
      Ask ask = run.RandomAsk();
      ask.seconds = 1'000'000;
      ask.deadline = 0;
      const std::string id = run.NextId();
      world.Submit(id, ask);
      return id;
    };
    // No job waits, so whatever is preempted next is so for a victim.
    std::vector<std::string> stopping;
    for (int count = 0; count < 40 && stopping.empty(); ++count) {
      const std::string id = submit();
      stopping = world.Stopping();
      if (stopping.empty() && world.lives[id].last_start < 0) world.End(id);
    }
    victims += static_cast<int>(stopping.size());
    const std::string first = world.Describe();
    run.Pass(10 * World::kGrace);
    for (const std::string& id : stopping) {
      const Ask again = world.lives[id].ask;
      world.End(id);
      world.Submit(id + "-again", again);
    }
    run.Pass(10 * World::kGrace);
    ASSERT_EQ(world.preemptions, stopping.size()) << first << "and then:\n" << world.Describe();
  }
  EXPECT_GT(victims, 300);
}

TEST(Simulated, SharesSettleAtTheirWeights) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    World world("gpu=70");
    const std::map<std::string, int> weights = {{"a", 1}, {"b", 2}, {"c", 3}};
    for (const auto& [team, weight] : weights) {
      world.Set(team, team == "a" ? "gpu=10" : "").set_weight(weight);
    }
    // The first to come takes everything.
    for (const auto& [team, weight] : weights) {
      for (int count = 0; count < 300; ++count) {
        world.Enqueue(absl::StrCat(team, count),
                      {.space = team, .seconds = 50 + static_cast<int>(random() % 100)});
      }
      world.Settle();
    }
    world.Pass(400);
    EXPECT_NEAR(world.Held("a")[kGpu], 10 + 10, 1);
    EXPECT_NEAR(world.Held("b")[kGpu], 20, 1);
    EXPECT_NEAR(world.Held("c")[kGpu], 30, 1);
  }
}

TEST(Simulated, EachQueueIsJudgedByItsDominantResource) {
  World world("gpu=12,cpu=120");
  world.Set("a", "").set_weight(1);
  for (int count = 0; count < 20; ++count) {
    world.Enqueue(absl::StrCat("a", count), {.gpus = 2, .resources = "cpu=10"});
    world.Enqueue(absl::StrCat("b", count), {.gpus = 0, .space = "b", .resources = "cpu=20"});
  }
  world.Settle();
  EXPECT_EQ(world.Held("a")[kGpu] / 12, world.Held("b")[kCpu] / 120'000);
  EXPECT_EQ(world.Held()[kCpu], 120'000);
}

}  // namespace
}  // namespace slipway::experiment

#include <gmock/gmock.h>

#include <fstream>

#include "services/submitter/backends/local/cgroup_home.h"
#include "services/submitter/backends/local/resource_queue.h"
#include "services/submitter/backends/local/supervisor/kernel_files.h"
#include "services/submitter/backends/local/supervisor/memory_cgroup.h"
#include "services/submitter/backends/local/supervisor/protocol.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter::local {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

constexpr int64_t kGi = 1 << 30;
constexpr Amounts kMachine = {8 * kGi, 4000, 2, 100};

AttemptKey Key(const std::string& id) { return {id, 1}; }
Amounts Memory(int64_t gibibytes) { return {gibibytes * kGi, 0, 0, 1}; }

TEST(ResourceQueue, SmallJobsDoNotStarveALargeOne) {
  ResourceQueue queue(kMachine);
  queue.Occupy(Key("first"), Memory(4));
  queue.Enqueue(Key("large"), Memory(6));
  queue.Enqueue(Key("small"), {kGi, 1000, 0, 1});

  EXPECT_THAT(
      queue.Advance().waiting,
      ElementsAre(Pair(Key("large"),
                       "waiting for memory: the job needs 6Gi of memory, and other jobs "
                       "hold too much of this machine's 8Gi of memory"),
                  Pair(Key("small"), "waiting for memory: an earlier job is next in line")));
  queue.Remove(Key("first"));
  EXPECT_THAT(queue.Advance().admitted, ElementsAre(Key("large"), Key("small")));
}

TEST(ResourceQueue, AQueueForGpusHoldsUpNoJobWithoutThem) {
  ResourceQueue queue(kMachine);
  queue.Enqueue(Key("a"), {kGi, 0, 2, 1});
  queue.Enqueue(Key("b"), {kGi, 0, 1, 1});
  queue.Enqueue(Key("c"), Memory(1));
  EXPECT_THAT(queue.Advance().admitted, ElementsAre(Key("a"), Key("c")));
}

TEST(ResourceQueue, AJobIsNotKeptShortOfTwoThingsByTurns) {
  constexpr Amounts kAllGpus = {0, 0, 2, 1};
  ResourceQueue queue(kMachine);
  queue.Occupy(Key("gpus"), kAllGpus);
  queue.Enqueue(Key("both"), {8 * kGi, 0, 2, 1});
  queue.Enqueue(Key("memory"), Memory(1));
  ASSERT_THAT(queue.Advance().admitted, ElementsAre(Key("memory")));
  queue.Remove(Key("gpus"));
  queue.Enqueue(Key("more-gpus"), kAllGpus);
  EXPECT_THAT(queue.Advance().admitted, IsEmpty());
}

TEST(ResourceQueue, MoreCpuThanThereIsTakesAllOfIt) {
  ResourceQueue queue(kMachine);
  queue.Enqueue(Key("greedy"), {0, 64000, 0, 1});
  queue.Enqueue(Key("modest"), {0, 100, 0, 1});
  EXPECT_THAT(queue.Advance().admitted, ElementsAre(Key("greedy")));
}

TEST(ResourceQueue, AWithdrawnJobMakesWay) {
  ResourceQueue queue(kMachine);
  queue.Occupy(Key("first"), Memory(4));
  queue.Enqueue(Key("large"), Memory(6));
  queue.Enqueue(Key("small"), Memory(1));
  ASSERT_THAT(queue.Advance().admitted, IsEmpty());
  queue.Remove(Key("large"));
  EXPECT_THAT(queue.Advance().admitted, ElementsAre(Key("small")));
}

TEST(ResourceQueue, ALongQueueMovesWithoutNews) {
  ResourceQueue queue(kMachine);
  for (int job = 0; job < 1000; ++job) queue.Enqueue(Key(std::to_string(job)), Memory(8));
  EXPECT_EQ(queue.Advance().waiting.size(), 999);
  for (int job = 0; job < 999; ++job) {
    queue.Remove(Key(std::to_string(job)));
    const ResourceQueue::Step step = queue.Advance();
    ASSERT_THAT(step.admitted, ElementsAre(Key(std::to_string(job + 1))));
    ASSERT_THAT(step.waiting, IsEmpty());
  }
}

TEST(OwnCgroup, IsInVersion1WhereThatHasMemory) {
  EXPECT_EQ(*FindOwnCgroup("4:memory:/a/b\n1:cpu:/\n0::/c",
                           "46 36 0:42 / /cg/unified rw - cgroup2 cgroup2 rw\n"
                           "37 36 0:33 / /cg/cpu rw - cgroup cgroup rw,cpu\n"
                           "40 36 0:36 / /cg/memory rw shared:9 - cgroup cgroup rw,memory"),
            "/cg/memory/a/b");
}

TEST(OwnCgroup, IsFoundBelowTheRootOfItsMount) {
  constexpr char kMounts[] = "46 36 0:42 /box /cg rw - cgroup2 cgroup2 rw";
  EXPECT_EQ(*FindOwnCgroup("0::/box", kMounts), "/cg");
  EXPECT_EQ(*FindOwnCgroup("0::/box/a", kMounts), "/cg/a");
  EXPECT_FALSE(FindOwnCgroup("0::/boxes", kMounts).ok());
}

// Plain files stand in for the kernel's.
TEST(MemoryCgroup, UsesTheFilesOfVersion2) {
  const ScratchDirectory scratch;
  const std::string path = scratch.path() + "/";
  for (const char* file : {"memory.max", "memory.swap.max", "memory.oom.group"}) {
    std::ofstream(path + file).flush();
  }
  const MemoryCgroup cgroup(scratch.path());
  ASSERT_TRUE(cgroup.Create(4096).ok());
  EXPECT_EQ(MemoryLimitOf(scratch.path()), 4096);
  EXPECT_EQ(ReadKernelFile(path + "memory.swap.max"), "0");
  EXPECT_EQ(ReadKernelFile(path + "memory.oom.group"), "1");

  std::ofstream(path + "memory.events") << "max 7\noom 1\noom_kill 0\n";
  EXPECT_FALSE(cgroup.SawOomKill());
  std::ofstream(path + "memory.events") << "max 7\noom 1\noom_kill 2\n";
  EXPECT_TRUE(cgroup.SawOomKill());
}

TEST(Journal, AnExitThatIsHalfWrittenIsNoExit) {
  const std::string exit = Journal::EncodeExit({137, At(5), ExitCause::kMemoryLimit});
  for (size_t length = 0; length < exit.size(); ++length) {
    ASSERT_FALSE(Journal::Decode(Journal::EncodeClaim(7) + exit.substr(0, length)).exit);
  }
  EXPECT_EQ(Journal::Decode(Journal::EncodeClaim(7) + exit).exit->cause, ExitCause::kMemoryLimit);
}

}  // namespace
}  // namespace slipway::submitter::local

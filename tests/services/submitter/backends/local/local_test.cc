#include <gmock/gmock.h>

#include <fstream>

#include "services/submitter/backends/local/cgroup_home.h"
#include "services/submitter/backends/local/holdings.h"
#include "services/submitter/supervisor/host.h"
#include "services/submitter/supervisor/kernel_files.h"
#include "services/submitter/supervisor/memory_cgroup.h"
#include "services/submitter/supervisor/protocol.h"
#include "tests/services/submitter/fixtures.h"

namespace slipway::submitter::local {
namespace {

TEST(Holdings, SayWhatIsShortAndCountMoreCpuThanThereIsAsAllOfIt) {
  constexpr int64_t kGi = 1 << 30;
  Holdings holdings({8 * kGi, 4000, 2, 100});
  const Quantities greedy = {4 * kGi, 64'000, 0, 1};
  EXPECT_EQ(holdings.Shortage(greedy), "");
  holdings.Add(greedy);
  EXPECT_EQ(holdings.Shortage({6 * kGi, 0, 2, 1}),
            "waiting for memory: the job needs 6Gi of memory, and other jobs hold too much of this "
            "machine's 8Gi of memory");
  holdings.Add(greedy, -1);
  EXPECT_EQ(holdings.Shortage({8 * kGi, 4000, 2, 100}), "");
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

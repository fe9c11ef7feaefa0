#include "services/submitter/provisioning/snapshots.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace slipway::submitter::provisioning {
namespace {

class SnapshotsTest : public testing::Test {
 protected:
  ~SnapshotsTest() override { std::filesystem::remove_all(top); }

  std::unique_ptr<Snapshots> Open(const std::string& name, absl::Duration linger) {
    auto snapshots = std::make_unique<Snapshots>(config, linger);
    EXPECT_TRUE(snapshots->Open(top + "/" + name).ok());
    return snapshots;
  }

  // Returns the path of the copy on the storage.
  std::string Place(Snapshots& snapshots, const std::string& id, const AttemptKey& key) {
    snapshots.Hold(id, key);
    EXPECT_TRUE(snapshots.Keep(id, {"bytes", 0, 5}).ok());
    EXPECT_TRUE(snapshots.Publish(id, config->storages[0]).ok());
    return top + "/storage/" + snapshots.DirectoryOf(id).FullPath() + "/" + kSnapshotFile;
  }

  static bool Goes(const std::string& path) {
    const absl::Time deadline = absl::Now() + absl::Minutes(1);
    while (std::filesystem::exists(path) && absl::Now() < deadline) {
      absl::SleepFor(absl::Milliseconds(1));
    }
    return !std::filesystem::exists(path);
  }

  const std::string top = testing::TempDir() + "slipway-snapshots-" + RandomName(8);
  const std::shared_ptr<const TargetConfig> config =
      TargetConfig::Load("kubernetes", {.mounts_volumes = true}, {.storage_root = top + "/storage"},
                         top)
          .value();
  const std::string one = std::string(64, '1');
  const std::string two = std::string(64, '2');
};

TEST_F(SnapshotsTest, AnArchiveIsAskedForOnlyOnce) {
  const auto snapshots = Open("own", absl::Hours(1));
  EXPECT_TRUE(absl::IsNotFound(snapshots->Keep(one, {})));
  EXPECT_TRUE(absl::IsUnavailable(snapshots->Keep(one, {"tes", 2, 5})));
  EXPECT_TRUE(snapshots->Keep(one, {"by", 0, 5}).ok());
  EXPECT_TRUE(absl::IsNotFound(snapshots->Keep(one, {})));
  EXPECT_TRUE(snapshots->Keep(one, {"tes", 2, 5}).ok());
  EXPECT_TRUE(snapshots->Keep(one, {}).ok());
  EXPECT_TRUE(absl::IsInvalidArgument(snapshots->Keep("../name", {"bytes", 0, 5})));
}

TEST_F(SnapshotsTest, BothCopiesGoWithTheLastAttemptButNotThoseOfAnotherSubmitter) {
  const auto snapshots = Open("own", absl::Milliseconds(1));
  const auto other = Open("other", absl::Milliseconds(1));
  const std::string shared = Place(*snapshots, one, {"x-a", 1});
  Place(*snapshots, one, {"x-b", 1});
  const std::string lone = Place(*snapshots, two, {"x-c", 1});
  const std::string others = Place(*other, one, {"x-d", 1});

  snapshots->Release({"x-a", 1});
  snapshots->Release({"x-c", 1});
  ASSERT_TRUE(Goes(lone));
  EXPECT_EQ(ReadFile(shared).value_or(""), "bytes");

  snapshots->Release({"x-b", 1});
  EXPECT_TRUE(Goes(shared));
  EXPECT_TRUE(Goes(snapshots->PathOf(one)));
  EXPECT_EQ(ReadFile(others).value_or(""), "bytes");
}

TEST_F(SnapshotsTest, WhatAnEarlierProcessLeftGoesToo) {
  const std::string left = Place(*Open("own", absl::Hours(1)), one, {"x-a", 1});
  ASSERT_TRUE(std::filesystem::exists(left));
  const auto snapshots = Open("own", absl::Milliseconds(1));
  EXPECT_TRUE(Goes(left));
}

}  // namespace
}  // namespace slipway::submitter::provisioning

#include "common/base/replace_file.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"

namespace slipway {
namespace {

namespace fs = std::filesystem;

class ReplaceFileTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(directory_); }
  void TearDown() override { fs::remove_all(directory_); }

  const std::string directory_ = absl::StrCat(testing::TempDir(), "replace-file-", getpid());
  const std::string path_ = directory_ + "/file";
};

TEST_F(ReplaceFileTest, AReaderOfTheOldFileKeepsItsBytes) {
  ASSERT_TRUE(ReplaceFile(path_, "old", 0600).ok());
  std::ifstream reader(path_);

  ASSERT_TRUE(ReplaceFile(path_, "newer", 0700).ok());

  std::string read;
  reader >> read;
  EXPECT_EQ(read, "old");
  EXPECT_EQ(ReadFile(path_).value_or(""), "newer");
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_all);
}

TEST_F(ReplaceFileTest, TheSameBytesAreNotWrittenAgain) {
  ASSERT_TRUE(ReplaceFile(path_, "same", 0600).ok());
  fs::create_hard_link(path_, directory_ + "/link");

  ASSERT_TRUE(ReplaceFile(path_, "same", 0600).ok());

  EXPECT_TRUE(fs::equivalent(path_, directory_ + "/link"));
}

TEST_F(ReplaceFileTest, AFailureLeavesTheOldFile) {
  ASSERT_TRUE(ReplaceFile(path_, "old", 0600).ok());
  fs::create_directory(path_ + ".draft");

  EXPECT_FALSE(ReplaceFile(path_, "new", 0600).ok());

  EXPECT_EQ(ReadFile(path_).value_or(""), "old");
}

}  // namespace
}  // namespace slipway

#include "services/experiment/store/keyring.h"

#include <gmock/gmock.h>

namespace slipway::experiment {
namespace {

TEST(Keyring, AValueOpensOnlyUnchangedWithItsKeyAndItsPurpose) {
  const Keyring old({"old"});
  const std::string sealed = old.Seal("purpose", "hunter2");
  EXPECT_THAT(sealed, testing::Not(testing::HasSubstr("hunter2")));
  EXPECT_NE(sealed, old.Seal("purpose", "hunter2"));
  EXPECT_EQ(Keyring({"new", "old"}).Open("purpose", sealed).value(), "hunter2");
  EXPECT_FALSE(old.Open("purpose", Keyring({"new", "old"}).Seal("purpose", "")).ok());
  EXPECT_FALSE(old.Open("another", sealed).ok());
  for (size_t index = 0; index < sealed.size(); ++index) {
    std::string changed = sealed;
    changed[index] ^= 1;
    EXPECT_FALSE(old.Open("purpose", changed).ok()) << index;
    EXPECT_FALSE(old.Open("purpose", sealed.substr(0, index)).ok()) << index;
  }
}

TEST(Keyring, NewCredentialsOfARecordWinOverItsSealedOnes) {
  const Keyring keyring({"key"});
  Record record;
  record.mutable_launch_context()->add_environment("A=hunter2");
  record.mutable_git_credentials()->set_password("hunter3");
  ASSERT_TRUE(SealRecord(keyring, record));
  EXPECT_THAT(record.SerializeAsString(), testing::Not(testing::HasSubstr("hunter")));
  record.mutable_git_credentials()->set_ssh_key("newer");
  ASSERT_TRUE(UnsealRecord(keyring, record).ok());
  EXPECT_THAT(record.launch_context().environment(), testing::ElementsAre("A=hunter2"));
  EXPECT_EQ(record.git_credentials().password(), "");
}

}  // namespace
}  // namespace slipway::experiment

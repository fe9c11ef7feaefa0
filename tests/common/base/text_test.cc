#include "common/base/text.h"

#include <gtest/gtest.h>

namespace slipway {
namespace {

TEST(Text, BytesThatAreNotUtf8BecomeReplacementCharacters) {
  EXPECT_EQ(ToUtf8("a\xff\xc3z\u00e9"), "a\uFFFD\uFFFDz\u00e9");
  EXPECT_EQ(ToUtf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Text, AbridgingNeverCutsACharacterOrPassesTheLimit) {
  const std::string text = "ab\u4e16\u754c\U0001F600\xff!";
  for (size_t limit = 3; limit < 20; ++limit) {
    const std::string cut = Abridge(text, limit);
    EXPECT_LE(cut.size(), limit);
    EXPECT_TRUE(IsUtf8(cut));
    EXPECT_EQ(cut.ends_with("..."), limit < ToUtf8(text).size());
  }
}

}  // namespace
}  // namespace slipway

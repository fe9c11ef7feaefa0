#include "common/spec/quantity.h"

#include <gmock/gmock.h>

namespace slipway {
namespace {

using testing::HasSubstr;

int64_t Millis(absl::string_view text) { return ParseQuantityMillis(text).value_or(-1); }

std::string Problem(absl::string_view text) {
  return std::string(ParseQuantity(text).status().message());
}

TEST(Quantity, FollowsTheGrammarOfKubernetes) {
  EXPECT_EQ(Millis("2"), 2000);
  EXPECT_EQ(Millis("500m"), 500);
  EXPECT_EQ(Millis("+.5k"), 500'000);
  EXPECT_EQ(Millis("5."), 5000);
  EXPECT_EQ(Millis("12e-3"), 12);
  EXPECT_EQ(Millis("1E3"), 1'000'000);
  EXPECT_EQ(*ParseQuantity("1024M"), 1'024'000'000);
  EXPECT_EQ(*ParseQuantity("1.5Gi"), 3LL << 29);
}

TEST(Quantity, RoundsUp) {
  EXPECT_EQ(Millis("1n"), 1);
  EXPECT_EQ(Millis("1e-999999"), 1);
  EXPECT_EQ(Millis("0e999999"), 0);
  EXPECT_EQ(*ParseQuantity("1001m"), 2);
}

TEST(Quantity, StopsAtEightPebibytesWithoutOverflow) {
  EXPECT_EQ(*ParseQuantity("8Pi"), 8LL << 50);
  for (const char* text : {"9007199254740993", "1E", "9999999999999999999Ei", "1e999999"}) {
    EXPECT_THAT(Problem(text), HasSubstr("more than 8Pi")) << text;
  }
}

TEST(Quantity, ARefusalSaysWhatWouldWork) {
  EXPECT_EQ(Problem("2GB"), "has no such unit; write 2G or 2Gi");
  EXPECT_EQ(Problem("4K"), "has no such unit; write 4k or 4Ki");
  EXPECT_EQ(Problem("-1"), "is negative");
  for (const char* text : {"", ".", "Gi", " 1"}) {
    EXPECT_THAT(Problem(text), HasSubstr("is not a quantity")) << text;
  }
  for (const char* text : {"1e", "1e+", "1.2.3", "1 ", "0x10"}) {
    EXPECT_THAT(Problem(text), HasSubstr("no such unit")) << text;
  }
}

TEST(Quantity, BytesAreFormattedInTheShortestExactUnit) {
  EXPECT_EQ(FormatBytes(0), "0");
  EXPECT_EQ(FormatBytes(512 << 20), "512Mi");
  EXPECT_EQ(FormatBytes(2'000'000'000), "2G");
  EXPECT_EQ(FormatBytes(1'000'001), "1000001");
}

}  // namespace
}  // namespace slipway

#include "common/base/trace_context.h"

#include <gtest/gtest.h>

namespace slipway {
namespace {

TEST(TraceContext, OnlyAWellFormedParentIsPassedOn) {
  const std::string id(32, 'a');
  const std::string ids = "-" + id + "-00000000000000b1-01";
  EXPECT_EQ(TraceContext::From("00" + ids, "").trace_id(), id);
  EXPECT_EQ(TraceContext::From("00" + ids, "a=b").state, "a=b");
  EXPECT_EQ(TraceContext::From("00" + ids, "a=\n").state, "");
  EXPECT_EQ(TraceContext::From("01" + ids + "-more", "").parent, "00" + ids);
  for (const std::string& bad : {"00" + ids + "-more", "ff" + ids, "0" + ids, "00" + ids + "\n",
                                 "00-" + std::string(32, '0') + "-00000000000000b1-01",
                                 "00-" + std::string(32, 'A') + "-00000000000000b1-01", id}) {
    EXPECT_EQ(TraceContext::From(bad, "a=b").parent + TraceContext::From(bad, "a=b").state, "")
        << bad;
  }
}

}  // namespace
}  // namespace slipway

#include "common/spec/amounts.h"

#include <gmock/gmock.h>

#include "common/spec/node_matching.h"

namespace slipway {
namespace {

TEST(Amounts, AreReadAsPeopleTypeThemAndZeroIsAValue) {
  const Amounts amounts = Amounts::Parse(" gpu = 0, memory=1.5Gi,cpu=0.5, ").value();
  EXPECT_EQ(amounts.ToString(), "cpu=500m,memory=1536Mi,nvidia.com/gpu=0");
  EXPECT_EQ(Amounts::Of(amounts.ToString()), amounts);
  EXPECT_EQ(amounts.Describe(), "0.5 CPUs, 1536Mi of memory and 0 GPUs");
}

TEST(Amounts, AMistakeIsNamed) {
  for (const auto& [text, words] : {std::pair("gpus=4", "did you mean \"gpu\""),
                                    {"4", "is not name=quantity"},
                                    {"gpu=0.5", "is a fraction"},
                                    {"gpu=-1", "\"gpu=-1\""},
                                    {"memory=64", "write a unit"},
                                    {"memory=2GB", "write 2G or 2Gi"},
                                    {"gpu=1,nvidia.com/gpu=2", "a second time"}}) {
    EXPECT_THAT(std::string(Amounts::Parse(text).status().message()), testing::HasSubstr(words));
  }
}

TEST(NodeMatching, FollowsKubernetesOperators) {
  internal::v1::Node node;
  (*node.mutable_labels())["memory"] = "80";
  const auto selects = [&node](const char* key, const char* how, const char* value) {
    v1::KubernetesOptions placement;
    v1::SelectorRequirement& test =
        *placement.mutable_affinity()
             ->mutable_node_affinity()
             ->mutable_required_during_scheduling_ignored_during_execution()
             ->add_node_selector_terms()
             ->add_match_expressions();
    test.set_key(key);
    test.set_operator_(how);
    test.add_values(value);
    return Selects(placement, node);
  };
  EXPECT_TRUE(selects("memory", "In", "80"));
  EXPECT_TRUE(selects("memory", "Gt", "40"));
  EXPECT_TRUE(selects("zone", "NotIn", "a"));
  EXPECT_TRUE(selects("zone", "DoesNotExist", ""));
  EXPECT_FALSE(selects("memory", "Lt", "80"));
  EXPECT_FALSE(selects("zone", "Exists", ""));
}

}  // namespace
}  // namespace slipway

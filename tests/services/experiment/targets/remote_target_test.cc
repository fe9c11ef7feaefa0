#include "services/experiment/targets/remote_target.h"

#include <gmock/gmock.h>

#include <semaphore>

#include "absl/strings/str_cat.h"
#include "tests/services/experiment/fake_peers.h"
#include "tests/services/experiment/lines.h"

namespace slipway::experiment {
namespace {

class RemoteTargetTest : public testing::Test {
 protected:
  ~RemoteTargetTest() override { target.Disconnect(); }

  void Connect() {
    Target::Events events;
    events.initial_state = [this](const auto& all) {
      heard.Add(absl::StrCat("initial state of ", all.size()));
    };
    events.disconnected = [this](const absl::Status& status) {
      if (!absl::IsCancelled(status)) heard.Add(std::string(status.message()));
    };
    events.purged = [this](const std::string& id) { heard.Add("purged " + id); };
    target.Connect([] { return internal::v1::Leader(); }, events);
    ASSERT_EQ(heard.Next(), "initial state of 1");
  }

  void Purge(const std::string& id) {
    internal::v1::Order order;
    order.set_purge_experiment_id(id);
    target.Send(order);
  }

  Lines heard;
  FakePeers peers;
  RemoteTarget target{peers.link, nullptr};
};

TEST_F(RemoteTargetTest, OrdersThatGatherDuringACallShareTheNextInTheirOrder) {
  Lines batches;
  std::counting_semaphore<> may_answer(0);
  peers.submitter.apply = [&](const internal::v1::ApplyOrdersRequest& request) {
    std::string ids;
    for (const auto& order : request.orders()) ids += order.purge_experiment_id();
    batches.Add(ids);
    may_answer.acquire();
    return grpc::Status::OK;
  };
  Connect();
  Purge("a");
  EXPECT_EQ(batches.Next(), "a");
  for (const char* id : {"b", "c"}) Purge(id);
  may_answer.release(2);
  EXPECT_EQ(batches.Next(), "bc");
  for (const char* line : {"purged a", "purged b", "purged c"}) EXPECT_EQ(heard.Next(), line);
}

TEST_F(RemoteTargetTest, ALostOrderIsFollowedByANewInitialState) {
  peers.submitter.apply = [](const auto&) { return grpc::Status(grpc::UNAVAILABLE, "away"); };
  Connect();
  Purge("a");
  EXPECT_EQ(heard.Next(), "initial state of 1");
}

TEST_F(RemoteTargetTest, ASubmitterThatFailsItsOrdersCountsAsAwayWithItsOwnWords) {
  peers.submitter.apply = [](const auto&) {
    return grpc::Status(grpc::RESOURCE_EXHAUSTED, "the disk is full");
  };
  Connect();
  Purge("a");
  EXPECT_EQ(heard.Next(), "the disk is full");
}

}  // namespace
}  // namespace slipway::experiment

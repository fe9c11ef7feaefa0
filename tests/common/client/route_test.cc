#include "common/client/route.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "absl/strings/cord.h"
#include "common/auth/token_file.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/client/retry_policy.h"
#include "google/rpc/error_details.pb.h"

namespace slipway::client {
namespace {

// A route is only worked out here; nothing is dialled.
class RouteTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(MakeDirectories(own_.data_dir()).ok());
    own_token_ = ReadOrCreateToken(own_.token_path()).value();
  }
  void TearDown() override { std::filesystem::remove_all(own_.data_dir()); }

  Route Find(const ServerChoice& choice) { return MakeRouter(choice, own_).value()().value(); }

  const OwnServer own_{testing::TempDir() + "route-" + RandomName(8), "/nonexistent/slipwayd"};
  std::string own_token_;
};

TEST_F(RouteTest, TheUsersOwnTokenGoesOnlyToLoopback) {
  for (const char* address : {"127.0.0.1:1", "localhost:1", "[::1]:1"}) {
    EXPECT_EQ(Find({.address = address}).experiments.token, own_token_) << address;
  }
  for (const char* address : {"192.0.2.1:1", "localhost.invalid:1", "127.0.0.1.invalid:1"}) {
    EXPECT_EQ(Find({.address = address}).experiments.token, "") << address;
  }
}

TEST_F(RouteTest, AWatcherElsewhereDoesNotGetTheUsersOwnToken) {
  const Route route = Find({.address = "127.0.0.1:1", .watcher_address = "192.0.2.1:2"});
  EXPECT_EQ(route.experiments.token, own_token_);
  EXPECT_EQ(route.watcher.address, "192.0.2.1:2");
  EXPECT_EQ(route.watcher.token, "");
}

TEST_F(RouteTest, AGivenTokenGoesAnywhereWithoutItsLineEnd) {
  EXPECT_EQ(Find({.address = "192.0.2.1:1", .token = "secret\r\n"}).watcher.token, "secret");
}

TEST_F(RouteTest, OffLoopbackItIsTlsUnlessPlaintextIsAskedFor) {
  ServerChoice choice{.address = "127.0.0.1:1", .watcher_address = "192.0.2.1:2", .token = "t"};
  EXPECT_EQ(Find(choice).experiments.authorities, std::nullopt);
  EXPECT_EQ(Find(choice).watcher.authorities, "");
  EXPECT_EQ(Find({.address = "slipway.invalid:1"}).experiments.authorities, "");
  choice.plaintext = true;
  EXPECT_EQ(Find(choice).watcher.authorities, std::nullopt);
  choice.tls = true;
  EXPECT_EQ(Find(choice).watcher.authorities, "");
}

TEST_F(RouteTest, AUrlOrAnUnsendableTokenIsRefused) {
  EXPECT_FALSE(MakeRouter({.address = "http://127.0.0.1:1"}, own_).ok());
  EXPECT_FALSE(MakeRouter({.address = "127.0.0.1"}, own_).ok());
  EXPECT_FALSE(MakeRouter({.token = "two\nlines"}, own_).ok());
}

TEST_F(RouteTest, TheOwnServerIsFoundAgainOnItsNewPort) {
  const Router router = MakeRouter({}, own_).value();
  for (const std::string address : {"127.0.0.1:1", "127.0.0.1:2"}) {
    const auto live = PublishEndpoints(EndpointsPath(own_.data_dir(), "slipwayd"),
                                       {.addresses = {{"grpc", address}}});
    EXPECT_EQ(router().value().watcher.address, address);
  }
}

TEST(RetryPolicy, OverloadIsWaitedOutButAFullQueueIsNot) {
  absl::Status status = absl::ResourceExhaustedError("");
  EXPECT_EQ(OverloadDelay(status), std::nullopt);

  google::rpc::RetryInfo hint;
  hint.mutable_retry_delay()->set_seconds(3);
  status.SetPayload("type.googleapis.com/google.rpc.RetryInfo",
                    absl::Cord(hint.SerializeAsString()));
  EXPECT_EQ(OverloadDelay(status), absl::Seconds(3));

  status.SetPayload("type.googleapis.com/google.rpc.QuotaFailure", absl::Cord());
  EXPECT_EQ(OverloadDelay(status), std::nullopt);
}

TEST(RetryPolicy, ARefusalIsNotRepeated) {
  EXPECT_TRUE(IsTransient(absl::UnavailableError("")));
  EXPECT_FALSE(IsTransient(absl::InvalidArgumentError("")));
  EXPECT_FALSE(IsTransient(absl::UnauthenticatedError("")));
  EXPECT_FALSE(IsTransient(absl::OutOfRangeError("")));
}

}  // namespace
}  // namespace slipway::client

#include "common/server/gate.h"

#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>

#include <atomic>
#include <future>
#include <optional>

#include "absl/synchronization/notification.h"
#include "common/rpc/link.h"
#include "common/rpc/status.h"
#include "slipway/internal/v1/event_log_service.grpc.pb.h"

namespace slipway {
namespace {

// Its handlers never ask who is calling.
class CarelessService : public internal::v1::EventLogService::Service {
 public:
  grpc::Status ListEvents(grpc::ServerContext* /*context*/,
                          const internal::v1::ListEventsRequest* request,
                          internal::v1::ListEventsResponse* response) override {
    if (request->experiment_id() == "held") {
      entered.Notify();
      released.WaitForNotification();
    } else if (!request->experiment_id().empty()) {
      ++requests_seen;
    }
    response->set_head(7);
    return grpc::Status::OK;
  }

  grpc::Status TailEvents(grpc::ServerContext* /*context*/, const internal::v1::TailEventsRequest*,
                          grpc::ServerWriter<internal::v1::TailEventsResponse>* writer) override {
    writer->Write({});
    return grpc::Status::OK;
  }

  std::atomic<int> requests_seen = 0;
  absl::Notification entered;
  absl::Notification released;
};

const Rule kInternalRules[] = {{"slipway.internal.v1.EventLogService/ListEvents", Need::kService},
                               {"slipway.internal.v1.EventLogService/TailEvents", Need::kService}};

class GatedServer : public testing::Test {
 protected:
  void Start(absl::Span<const Rule> rules) {
    identities_ = *Identities::Create({.root_token = "root"});
    gate_.emplace(*identities_, Gate::Options{.rules = rules, .max_calls = 1, .max_streams = 1});
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
    builder.RegisterService(&service_);
    std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> factories;
    factories.push_back(gate_->MakeInterceptors());
    builder.experimental().SetInterceptorCreators(std::move(factories));
    server_ = builder.BuildAndStart();
    stub_ = internal::v1::EventLogService::NewStub(Dial("127.0.0.1:" + std::to_string(port)));
  }

  absl::Status List(const std::string& token, const std::string& id = "x", bool as_hop = false) {
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer " + token);
    if (as_hop) context.AddMetadata(kHopHeader, "1");
    internal::v1::ListEventsRequest request;
    request.set_experiment_id(id);
    internal::v1::ListEventsResponse response;
    absl::Status status = FromGrpc(stub_->ListEvents(&context, request, &response));
    EXPECT_EQ(response.head(), status.ok() ? 7 : 0);
    return status;
  }

  absl::Status Tail(const std::string& token) {
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer " + token);
    const auto stream = stub_->TailEvents(&context, {});
    int messages = 0;
    for (internal::v1::TailEventsResponse response; stream->Read(&response);) ++messages;
    absl::Status status = FromGrpc(stream->Finish());
    EXPECT_EQ(messages, status.ok() ? 1 : 0);
    return status;
  }

  std::unique_ptr<Identities> identities_;
  std::optional<Gate> gate_;
  CarelessService service_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<internal::v1::EventLogService::Stub> stub_;
};

TEST_F(GatedServer, AnRpcWithNoRuleIsDeniedEvenToRootAndEvenIfItsHandlerDoesNotCheck) {
  Start({});

  for (const absl::Status& status : {List("root"), Tail("root")}) {
    EXPECT_TRUE(absl::IsPermissionDenied(status)) << status;
    EXPECT_THAT(status.ToString(), testing::HasSubstr("has no access rule"));
  }
  EXPECT_EQ(service_.requests_seen, 0);
}

TEST_F(GatedServer, ARuleHoldsEvenIfItsHandlerDoesNotCheck) {
  Start(kInternalRules);

  EXPECT_TRUE(absl::IsUnauthenticated(List("guess")));
  EXPECT_TRUE(absl::IsUnauthenticated(Tail("guess")));
  EXPECT_EQ(service_.requests_seen, 0);
  EXPECT_EQ(List("root"), absl::OkStatus());
  EXPECT_EQ(Tail("root"), absl::OkStatus());
  EXPECT_EQ(service_.requests_seen, 1);
}

TEST_F(GatedServer, ACallPastTheLimitIsRefusedAtOnceUnlessAServiceMakesItForAnother) {
  Start(kInternalRules);
  auto held = std::async(std::launch::async, [this] { return List("root", "held"); });
  service_.entered.WaitForNotification();

  EXPECT_TRUE(absl::IsResourceExhausted(List("root")));
  EXPECT_EQ(List("root", "x", /*as_hop=*/true), absl::OkStatus());
  EXPECT_EQ(Tail("root"), absl::OkStatus());

  service_.released.Notify();
  EXPECT_EQ(held.get(), absl::OkStatus());
  EXPECT_EQ(List("root"), absl::OkStatus());
}

}  // namespace
}  // namespace slipway

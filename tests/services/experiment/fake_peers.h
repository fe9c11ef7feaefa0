#pragma once

#include <grpcpp/grpcpp.h>

#include <functional>
#include <thread>

#include "common/rpc/link.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"
#include "slipway/v1/validation_service.grpc.pb.h"

namespace slipway::experiment {

// Passes every spec as it is.
struct EchoValidator : v1::SpecValidationService::Service {
  grpc::Status ValidateSpec(grpc::ServerContext* /*context*/,
                            const v1::ValidateSpecRequest* request,
                            v1::ValidateSpecResponse* response) override {
    *response->mutable_spec() = request->spec();
    return grpc::Status::OK;
  }
};

// Holds one attempt, "held". A test sets the handlers before the first call.
struct FakeSubmitter : internal::v1::SubmitterService::Service {
  grpc::Status CheckAttempt(grpc::ServerContext* /*context*/,
                            const internal::v1::CheckAttemptRequest* /*request*/,
                            internal::v1::CheckAttemptResponse* response) override {
    return check(*response);
  }

  grpc::Status ApplyOrders(grpc::ServerContext* /*context*/,
                           const internal::v1::ApplyOrdersRequest* request,
                           internal::v1::ApplyOrdersResponse* /*response*/) override {
    return apply(*request);
  }

  grpc::Status ObserveAttempts(
      grpc::ServerContext* context, const internal::v1::ObserveAttemptsRequest* /*request*/,
      grpc::ServerWriter<internal::v1::ObserveAttemptsResponse>* writer) override {
    internal::v1::ObserveAttemptsResponse response;
    response.add_observations()->set_experiment_id("held");
    writer->Write(response);
    response.Clear();
    response.set_snapshot_complete(true);
    writer->Write(response);
    while (!context->IsCancelled()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return grpc::Status::OK;
  }

  std::function<grpc::Status(internal::v1::CheckAttemptResponse&)> check =
      [](internal::v1::CheckAttemptResponse& /*response*/) { return grpc::Status::OK; };
  std::function<grpc::Status(const internal::v1::ApplyOrdersRequest&)> apply;
};

// Both, behind an in-process channel.
struct FakePeers {
  FakePeers() {
    server = grpc::ServerBuilder()
                 .RegisterService(&validator)
                 .RegisterService(&submitter)
                 .BuildAndStart();
    std::promise<std::shared_ptr<grpc::ChannelInterface>> channel;
    channel.set_value(server->InProcessChannel({}));
    link = {"the fake", channel.get_future(), "token"};
  }

  EchoValidator validator;
  FakeSubmitter submitter;
  std::unique_ptr<grpc::Server> server;
  Link link;
};

}  // namespace slipway::experiment

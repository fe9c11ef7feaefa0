// Single calls of the gRPC API, and of a server that does nothing.

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

class EchoService : public v1::ExperimentService::Service {
  grpc::Status CreateExperiment(grpc::ServerContext* /*context*/,
                                const v1::CreateExperimentRequest* request,
                                v1::Experiment* response) override {
    *response->mutable_spec() = request->spec();
    return grpc::Status::OK;
  }
};

v1::CreateExperimentRequest NumberedCreate(int number) {
  v1::CreateExperimentRequest request = AwayJob();
  request.set_request_id(absl::StrCat("request-", number));
  return request;
}

}  // namespace

Figures MeasureCreateRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::StartWithAwayTarget(setup));
  const auto create = [&](int number) {
    return server->Call(&ScratchServer::Stub::CreateExperiment, NumberedCreate(number)).status();
  };
  const int count = setup.Samples(20'000);
  ASSIGN_OR_RETURN(const Usage before, server->Measure());
  ASSIGN_OR_RETURN(const double rate, Rate(count, create));
  ASSIGN_OR_RETURN(const Usage after, server->Measure());
  return {{{"creates.rate", absl::StrCat("durable creates, submitter away, ", kClients, " clients"),
            rate, "/s"},
           {"creates.cpu", "the server's CPU time for each",
            (after.cpu_seconds - before.cpu_seconds) / count * 1000, "ms"}}};
}

Figures MeasureBatchCreateRate(const Setup& setup) {
  constexpr int kBatch = 100;
  ASSIGN_OR_RETURN(const auto server, ScratchServer::StartWithAwayTarget(setup));
  const auto create = [&](int number) {
    v1::BatchCreateExperimentsRequest batch;
    for (int index = 0; index < kBatch; ++index) {
      *batch.add_requests() = NumberedCreate(number * kBatch + index);
    }
    return server->Call(&ScratchServer::Stub::BatchCreateExperiments, batch).status();
  };
  ASSIGN_OR_RETURN(const double rate, Rate(setup.Samples(400), create));
  return {{{"batch-creates.rate", absl::StrCat("the same in batches of ", kBatch), rate * kBatch,
            "/s"}}};
}

void ServeEcho() {
  EchoService service;
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 64)
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&service)
                          .BuildAndStart();
  std::cout << "127.0.0.1:" << port << '\n' << std::flush;
  server->Wait();
}

Figures MeasureEchoRate(const Setup& setup) {
  RETURN_IF_ERROR(MakeDirectories(setup.directory));
  const std::string output = setup.directory + "/output";
  ASSIGN_OR_RETURN(const auto server, Child::Start({"/proc/self/exe", "--echo"}, output));
  std::string address;
  for (; !address.ends_with('\n'); address = ReadFile(output).value_or("")) {
    if (server->HasEnded()) return absl::InternalError("the echo server did not start");
    absl::SleepFor(absl::Milliseconds(10));
  }
  address.pop_back();
  const auto stub = v1::ExperimentService::NewStub(NewConnection(address));
  const auto echo = [&](int number) {
    grpc::ClientContext context;
    v1::Experiment response;
    return FromGrpc(stub->CreateExperiment(&context, NumberedCreate(number), &response));
  };
  ASSIGN_OR_RETURN(const double rate, Rate(setup.Samples(40'000), echo));
  return {{{"echo.rate", "the same request to a bare gRPC echo server", rate, "/s"}}};
}

Figures MeasureGetRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  std::vector<std::string> ids(setup.Samples(100));
  for (std::string& id : ids) {
    ASSIGN_OR_RETURN(id, RunTrue(server->client()));
  }
  const auto get = [&](int number) { return Get(*server, ids[number % ids.size()]); };
  ASSIGN_OR_RETURN(const double rate, Rate(setup.Samples(40'000), get));
  return {{{"gets.rate", absl::StrCat("gRPC gets, ", kClients, " clients"), rate, "/s"}}};
}

}  // namespace slipway::bench

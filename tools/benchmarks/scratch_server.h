#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/client/client.h"
#include "common/net/endpoints.h"
#include "common/rpc/status.h"
#include "slipway/v1/experiment_service.grpc.pb.h"
#include "tools/benchmarks/child.h"
#include "tools/benchmarks/scenario.h"

namespace slipway::bench {

// A target whose submitter never answers.
inline constexpr char kAwayTarget[] = "away";

// On a connection of its own, with gRPC's defaults.
std::shared_ptr<grpc::Channel> NewConnection(const std::string& address);

// A slipwayd on free ports, with its data in the scenario's directory. It ends with this object.
class ScratchServer {
 public:
  using Stub = v1::ExperimentService::Stub;

  // Returns once it has answered a call.
  static absl::StatusOr<std::unique_ptr<ScratchServer>> Start(
      const Setup& setup, const std::vector<std::string>& flags = {});
  // Also has kAwayTarget, and returns once it knows that to be away.
  static absl::StatusOr<std::unique_ptr<ScratchServer>> StartWithAwayTarget(const Setup& setup);

  // From the start of the process to its first answer.
  absl::Duration time_to_ready() const { return time_to_ready_; }
  const Endpoints& endpoints() const { return endpoints_; }
  const std::string& token() const { return token_; }
  client::Client& client() { return *client_; }
  absl::StatusOr<Usage> Measure() const { return process_->Measure(); }

  // The bound of the bucket that has this quantile of a histogram with no labels.
  absl::StatusOr<double> Quantile(const std::string& histogram, double fraction) const;

  void Authorize(grpc::ClientContext& context) const {
    context.AddMetadata("authorization", "Bearer " + token_);
  }

  // Through a bare stub, as the echo server is called.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    grpc::ClientContext context;
    Authorize(context);
    Response response;
    const grpc::Status status = (*stub_.*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

 private:
  absl::Status Connect(const std::string& data_dir, const std::string& log_path);

  std::unique_ptr<Child> process_;
  absl::Duration time_to_ready_;
  Endpoints endpoints_;
  std::string token_;
  std::unique_ptr<client::Client> client_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace slipway::bench

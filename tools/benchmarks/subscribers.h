#pragma once

#include <grpcpp/completion_queue.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "slipway/v1/watcher_service.grpc.pb.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {

// Many watches, all read by the caller's thread.
class Subscribers {
 public:
  Subscribers(const ScratchServer& server, int connections);
  ~Subscribers();

  // One watch for each id, an empty one being of everything. They take the connections in turn.
  // Returns once each has had its first answer.
  absl::Status Add(const std::vector<std::string>& experiment_ids);

  // Requests a change of an experiment. Returns, for each of `expected` subscribers, the
  // milliseconds from then until it had the event.
  absl::StatusOr<std::vector<double>> Time(const v1::UpdateExperimentRequest& change, int expected);

 private:
  struct Watch {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReader<v1::WatchExperimentsResponse>> reader;
    v1::WatchExperimentsResponse response;
    bool started = false;
    bool answered = false;
  };

  // Takes one completion, and returns how many events came with it.
  absl::StatusOr<int> Step();

  const ScratchServer& server_;
  grpc::CompletionQueue queue_;
  std::unique_ptr<v1::ExperimentService::Stub> changer_;
  std::vector<std::unique_ptr<v1::StatusWatcherService::Stub>> stubs_;
  std::deque<Watch> watches_;
  int unanswered_ = 0;
  bool changing_ = false;
};

}  // namespace slipway::bench

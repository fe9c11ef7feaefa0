#include "tools/benchmarks/subscribers.h"

#include <utility>

#include "absl/time/clock.h"
#include "common/base/status_macros.h"

namespace slipway::bench {

Subscribers::Subscribers(const ScratchServer& server, int connections) : server_(server) {
  const std::string& address = server.endpoints().addresses.at("grpc");
  changer_ = v1::ExperimentService::NewStub(NewConnection(address));
  while (std::ssize(stubs_) < connections) {
    stubs_.push_back(v1::StatusWatcherService::NewStub(NewConnection(address)));
  }
}

Subscribers::~Subscribers() {
  for (Watch& watch : watches_) watch.context.TryCancel();
  queue_.Shutdown();
  void* tag = nullptr;
  bool ok = false;
  while (queue_.Next(&tag, &ok)) {
  }
}

absl::Status Subscribers::Add(const std::vector<std::string>& experiment_ids) {
  constexpr int kOpeningAtOnce = 64;
  for (const std::string& id : experiment_ids) {
    v1::WatchExperimentsRequest request;
    request.set_experiment_id(id);
    Watch& watch = watches_.emplace_back();
    server_.Authorize(watch.context);
    watch.reader = stubs_[watches_.size() % stubs_.size()]->PrepareAsyncWatchExperiments(
        &watch.context, request, &queue_);
    watch.reader->StartCall(&watch);
    ++unanswered_;
    while (unanswered_ >= kOpeningAtOnce) RETURN_IF_ERROR(Step().status());
  }
  while (unanswered_ > 0) RETURN_IF_ERROR(Step().status());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> Subscribers::Time(const v1::UpdateExperimentRequest& change,
                                                      int expected) {
  grpc::ClientContext context;
  server_.Authorize(context);
  v1::Experiment changed;
  grpc::Status status;
  const absl::Time start = absl::Now();
  const auto call = changer_->AsyncUpdateExperiment(&context, change, &queue_);
  call->Finish(&changed, &status, &changing_);
  changing_ = true;
  std::vector<double> delays;
  absl::Status broken;
  // The call must end before its context does.
  while (changing_ || (status.ok() && broken.ok() && std::ssize(delays) < expected)) {
    const absl::StatusOr<int> events = Step();
    broken.Update(events.status());
    if (events.value_or(0) > 0) delays.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
  }
  RETURN_IF_ERROR(broken);
  RETURN_IF_ERROR(FromGrpc(status));
  return delays;
}

absl::StatusOr<int> Subscribers::Step() {
  void* tag = nullptr;
  bool ok = false;
  queue_.Next(&tag, &ok);
  if (tag == &changing_) {
    changing_ = false;
    return 0;
  }
  if (!ok) return absl::UnavailableError("a watch has ended");
  Watch& watch = *static_cast<Watch*>(tag);
  if (std::exchange(watch.started, true) && !std::exchange(watch.answered, true)) --unanswered_;
  const int events = watch.response.events_size();
  watch.response.Clear();
  watch.reader->Read(&watch.response, &watch);
  return events;
}

}  // namespace slipway::bench

#include "tools/benchmarks/simulated_target.h"

#include <grpcpp/server_builder.h>

#include <atomic>
#include <condition_variable>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/mutex.h"
#include "common/base/proto_time.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"

namespace slipway::bench {

namespace api = internal::v1;

class SimulatedTarget::Service : public api::SubmitterService::Service {
 public:
  explicit Service(std::string pool) : pool_(std::move(pool)) {}

  grpc::Status CheckAttempt(grpc::ServerContext* /*context*/,
                            const api::CheckAttemptRequest* /*request*/,
                            api::CheckAttemptResponse* /*response*/) override {
    return grpc::Status::OK;
  }

  grpc::Status CollectOrphans(grpc::ServerContext* /*context*/,
                              const api::CollectOrphansRequest* /*request*/,
                              api::CollectOrphansResponse* /*response*/) override {
    return grpc::Status::OK;
  }

  grpc::Status WatchCapacity(grpc::ServerContext* context,
                             const api::WatchCapacityRequest* /*request*/,
                             grpc::ServerWriter<api::WatchCapacityResponse>* writer) override {
    api::WatchCapacityResponse all;
    all.mutable_capacity()->set_pool(pool_);
    writer->Write(all);
    while (!context->IsCancelled()) absl::SleepFor(kPoll);
    return grpc::Status::OK;
  }

  grpc::Status ApplyOrders(grpc::ServerContext* /*context*/, const api::ApplyOrdersRequest* request,
                           api::ApplyOrdersResponse* /*response*/) override {
    const MutexLock lock(mutex_);
    for (const api::Order& order : request->orders()) {
      if (int millis = 0;
          order.has_start() && absl::SimpleAtoi(order.start().spec().meta().cmd(), &millis)) {
        const Key key(order.start().experiment_id(), order.start().attempt());
        running_[key] = absl::Now();
        ends_.emplace(absl::Now() + absl::Milliseconds(millis), key);
        Tell(key, api::ATTEMPT_STATE_RUNNING);
      }
      if (order.has_stop()) {
        End({order.stop().experiment_id(), order.stop().attempt()}, api::ATTEMPT_STATE_STOPPED);
      }
    }
    changed_.notify_all();
    return grpc::Status::OK;
  }

  grpc::Status ObserveAttempts(grpc::ServerContext* context,
                               const api::ObserveAttemptsRequest* /*request*/,
                               grpc::ServerWriter<api::ObserveAttemptsResponse>* writer) override {
    api::ObserveAttemptsResponse news;
    news.set_snapshot_complete(true);
    while (!context->IsCancelled()) {
      if (news.ByteSizeLong() > 0) writer->Write(news);
      news = AwaitNews();
    }
    return grpc::Status::OK;
  }

  std::atomic<int> succeeded = 0;
  std::atomic<int> stopped = 0;

 private:
  using Key = std::pair<std::string, int>;
  static constexpr absl::Duration kPoll = absl::Milliseconds(100);

  api::ObserveAttemptsResponse AwaitNews() {
    MutexLock lock(mutex_);
    if (unsent_.observations().empty()) {
      const absl::Time next = ends_.empty() ? absl::InfiniteFuture() : ends_.begin()->first;
      changed_.wait_until(lock, absl::ToChronoTime(std::min(next, absl::Now() + kPoll)));
    }
    while (!ends_.empty() && ends_.begin()->first <= absl::Now()) {
      End(ends_.extract(ends_.begin()).value().second, api::ATTEMPT_STATE_SUCCEEDED);
    }
    return std::exchange(unsent_, {});
  }

  void End(const Key& key, api::AttemptState state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!running_.contains(key)) return;
    *Tell(key, state).mutable_end_time() = ToProto(absl::Now());
    running_.erase(key);
    ++(state == api::ATTEMPT_STATE_SUCCEEDED ? succeeded : stopped);
  }

  api::AttemptObservation& Tell(const Key& key, api::AttemptState state)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    api::AttemptObservation& observation = *unsent_.add_observations();
    observation.set_experiment_id(key.first);
    observation.set_attempt(key.second);
    observation.set_state(state);
    *observation.mutable_start_time() = ToProto(running_.at(key));
    return observation;
  }

  const std::string pool_;
  Mutex mutex_;
  std::condition_variable changed_;
  // With when each started.
  std::map<Key, absl::Time> running_ ABSL_GUARDED_BY(mutex_);
  std::set<std::pair<absl::Time, Key>> ends_ ABSL_GUARDED_BY(mutex_);
  api::ObserveAttemptsResponse unsent_ ABSL_GUARDED_BY(mutex_);
};

SimulatedTarget::SimulatedTarget(const std::string& pool)
    : service_(std::make_unique<Service>(pool)) {
  int port = 0;
  server_ = grpc::ServerBuilder()
                .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                .RegisterService(service_.get())
                .BuildAndStart();
  address_ = absl::StrCat("127.0.0.1:", port);
}

SimulatedTarget::~SimulatedTarget() { server_->Shutdown(std::chrono::system_clock::now()); }

int SimulatedTarget::succeeded() const { return service_->succeeded; }
int SimulatedTarget::stopped() const { return service_->stopped; }

}  // namespace slipway::bench

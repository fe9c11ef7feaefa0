#include "services/experiment/targets/remote_target.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/rpc/status.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

constexpr size_t kFullBatchBytes = 1 << 20;
constexpr auto kCallTimeout = std::chrono::seconds(30);

}  // namespace

RemoteTarget::RemoteTarget(const Link& link, SnapshotUploader::Archives archives)
    : submitter_(std::make_unique<Peer<internal::v1::SubmitterService>>(link)),
      uploader_(link, std::move(archives)) {}

RemoteTarget::~RemoteTarget() { RemoteTarget::Disconnect(); }

void RemoteTarget::Connect(std::function<internal::v1::Leader()> leader, Events events) {
  leader_ = std::move(leader);
  events_ = std::move(events);
  {
    const MutexLock lock(mutex_);
    requests_.clear();
    refusal_ends_ = absl::InfinitePast();
    disconnected_ = false;
  }
  const auto tell_of_upload = [this](const internal::v1::Order& order) {
    internal::v1::AttemptId id;
    id.set_experiment_id(order.start().experiment_id());
    id.set_attempt(order.start().attempt());
    events_.uploading(id);
  };
  uploader_.Start({.ready = std::bind_front(&RemoteTarget::Enqueue, this),
                   .slow = tell_of_upload,
                   .broken = [this] { Reconnect(); }});
  observer_.Start([this](grpc::ClientContext& context) { Observe(context); });
  sender_ = std::thread([this] { SendUntilDisconnected(); });
}

void RemoteTarget::Disconnect() {
  uploader_.Stop();
  {
    const MutexLock lock(mutex_);
    disconnected_ = true;
    if (call_ != nullptr) call_->TryCancel();
  }
  changed_.notify_one();
  if (sender_.joinable()) sender_.join();
  observer_.Stop();
}

void RemoteTarget::Send(internal::v1::Order order) {
  if (order.start().spec().code().snapshot().empty()) return Enqueue(std::move(order));
  uploader_.Add(std::move(order));
}

void RemoteTarget::Enqueue(internal::v1::Order order) {
  {
    const MutexLock lock(mutex_);
    if (requests_.empty() ||
        !std::holds_alternative<internal::v1::ApplyOrdersRequest>(requests_.back()) ||
        open_batch_bytes_ >= kFullBatchBytes) {
      requests_.emplace_back(internal::v1::ApplyOrdersRequest());
      open_batch_bytes_ = 0;
    }
    open_batch_bytes_ += order.ByteSizeLong();
    std::get<internal::v1::ApplyOrdersRequest>(requests_.back())
        .mutable_orders()
        ->Add(std::move(order));
  }
  changed_.notify_one();
}

void RemoteTarget::SendLiveExperiments(std::vector<std::string> experiment_ids) {
  internal::v1::CollectOrphansRequest request;
  for (std::string& id : experiment_ids) request.add_experiment_ids(std::move(id));
  const MutexLock lock(mutex_);
  requests_.emplace_back(std::move(request));
  changed_.notify_one();
}

void RemoteTarget::Reconnect() { observer_.Interrupt(); }

void RemoteTarget::Observe(grpc::ClientContext& context) {
  const absl::Status refusal = Refusal();
  events_.disconnected(refusal.ok() ? ReadObservations(context) : refusal);
}

absl::Status RemoteTarget::Refusal() {
  const MutexLock lock(mutex_);
  return absl::Now() < refusal_ends_ ? refusal_ : absl::OkStatus();
}

absl::Status RemoteTarget::ReadObservations(grpc::ClientContext& context) {
  submitter_->link().Authorize(context);
  internal::v1::ObserveAttemptsRequest request;
  *request.mutable_leader() = leader_();
  const auto stream = (*submitter_)->ObserveAttempts(&context, request);

  std::vector<internal::v1::AttemptObservation> gathered;
  bool has_initial_state = false;
  for (internal::v1::ObserveAttemptsResponse response; stream->Read(&response);) {
    for (auto& observation : *response.mutable_observations()) {
      gathered.push_back(std::move(observation));
    }
    if (has_initial_state) {
      events_.changes(std::exchange(gathered, {}));
    } else if (response.snapshot_complete()) {
      has_initial_state = true;
      events_.initial_state(std::exchange(gathered, {}));
    }
  }

  const absl::Status status = FromGrpc(stream->Finish());
  return status.ok() ? absl::UnavailableError("the submitter is shutting down") : status;
}

void RemoteTarget::SendUntilDisconnected() {
  MutexLock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return disconnected_ || !requests_.empty();
    });
    if (disconnected_) return;
    Request request = std::move(requests_.front());
    requests_.pop_front();
    lock.unlock();
    const absl::Status status =
        std::visit([this](auto& message) { return Deliver(message); }, request);
    lock.lock();
    if (status.ok()) continue;
    if (!absl::IsUnavailable(status)) {
      if (absl::Now() >= refusal_ends_ + kRefusalBackoff.longest) refusal_backoff_.Reset();
      refusal_ends_ = absl::Now() + refusal_backoff_.Next();
      refusal_ = status;
    }
    requests_.clear();
    observer_.Interrupt();
  }
}

absl::Status RemoteTarget::Invoke(absl::FunctionRef<grpc::Status(grpc::ClientContext*)> call) {
  grpc::ClientContext context;
  submitter_->link().Authorize(context);
  context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
  MutexLock lock(mutex_);
  if (disconnected_) return absl::UnavailableError("the target has been disconnected");
  call_ = &context;
  lock.unlock();
  const grpc::Status status = call(&context);
  lock.lock();
  call_ = nullptr;
  return FromGrpc(status);
}

absl::Status RemoteTarget::Deliver(internal::v1::ApplyOrdersRequest& request) {
  *request.mutable_leader() = leader_();
  internal::v1::ApplyOrdersResponse response;
  RETURN_IF_ERROR(Invoke([&](grpc::ClientContext* context) {
    return (*submitter_)->ApplyOrders(context, request, &response);
  }));
  for (const internal::v1::AttemptId& attempt : response.overtaken()) events_.overtaken(attempt);
  for (const internal::v1::Order& order : request.orders()) {
    if (order.has_purge_experiment_id()) events_.purged(order.purge_experiment_id());
  }
  return absl::OkStatus();
}

// Orphans can wait for the next connection, so a failure here does not break this one.
absl::Status RemoteTarget::Deliver(internal::v1::CollectOrphansRequest& request) {
  *request.mutable_leader() = leader_();
  const absl::Status status = Invoke([&](grpc::ClientContext* context) {
    internal::v1::CollectOrphansResponse response;
    return (*submitter_)->CollectOrphans(context, request, &response);
  });
  if (!status.ok()) log::Warning("orphans were not collected", {{"error", status}});
  return absl::OkStatus();
}

}  // namespace slipway::experiment

#include "services/experiment/targets/capacity_feed.h"

#include <utility>

#include "common/rpc/call.h"
#include "slipway/internal/v1/submitter_service.grpc.pb.h"

namespace slipway::experiment {

RemoteCapacityFeed::RemoteCapacityFeed(const Link& link)
    : submitter_(std::make_unique<Peer<internal::v1::SubmitterService>>(link)) {}

RemoteCapacityFeed::~RemoteCapacityFeed() { RemoteCapacityFeed::Stop(); }

void RemoteCapacityFeed::Start(Events events) {
  sender_.Start();
  reader_.Start([this, events = std::move(events)](grpc::ClientContext& context) {
    events.disconnected(Read(context, events));
  });
}

void RemoteCapacityFeed::Stop() {
  reader_.Stop();
  sender_.Stop();
}

absl::Status RemoteCapacityFeed::Read(grpc::ClientContext& context, const Events& events) {
  submitter_->link().Authorize(context);
  const auto stream = (*submitter_)->WatchCapacity(&context, {});
  internal::v1::WatchCapacityResponse change;
  bool is_first = true;
  for (internal::v1::WatchCapacityResponse piece; stream->Read(&piece);) {
    change.MergeFrom(piece);
    if (!piece.has_capacity()) continue;
    events.changed(std::exchange(change, {}), std::exchange(is_first, false));
  }
  const absl::Status status = FromGrpc(stream->Finish());
  return status.ok() ? absl::UnavailableError("the submitter is shutting down") : status;
}

void RemoteCapacityFeed::ShowDemand(internal::v1::ShowDemandRequest demand) {
  const MutexLock lock(mutex_);
  if (!unsent_) sender_.Post([this] { SendDemand(); });
  unsent_ = std::move(demand);
}

void RemoteCapacityFeed::SendDemand() {
  std::optional<internal::v1::ShowDemandRequest> demand;
  {
    const MutexLock lock(mutex_);
    demand.swap(unsent_);
  }
  if (demand && !Call(*submitter_, &internal::v1::SubmitterService::Stub::ShowDemand, *demand,
                      absl::Seconds(2))
                     .ok()) {
    reader_.Interrupt();
  }
}

}  // namespace slipway::experiment

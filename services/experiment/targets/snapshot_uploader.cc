#include "services/experiment/targets/snapshot_uploader.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/rpc/status.h"
#include "slipway/internal/v1/snapshot_sink_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

// One piece is all that an order can find ahead of it on the connection.
constexpr size_t kUploadPieceBytes = 64 << 10;
constexpr absl::Duration kPieceTimeout = absl::Seconds(30);
constexpr absl::Duration kSlowUpload = absl::Seconds(1);

bool IsOutage(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) ||
         absl::IsDeadlineExceeded(status);
}

}  // namespace

SnapshotUploader::SnapshotUploader(const Link& link, Archives archives)
    : sink_(std::make_unique<Peer<internal::v1::SnapshotSinkService>>(link)),
      archives_(std::move(archives)) {}

SnapshotUploader::~SnapshotUploader() { Stop(); }

void SnapshotUploader::Start(Events events) {
  events_ = std::move(events);
  uploads_.clear();
  const MutexLock lock(mutex_);
  arrivals_.clear();
  stopped_ = false;
  thread_ = std::thread([this] { Run(); });
}

void SnapshotUploader::Stop() {
  {
    const MutexLock lock(mutex_);
    stopped_ = true;
    if (call_ != nullptr) call_->TryCancel();
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void SnapshotUploader::Add(internal::v1::Order order) {
  const MutexLock lock(mutex_);
  arrivals_.push_back(std::move(order));
  changed_.notify_one();
}

void SnapshotUploader::Run() {
  while (true) {
    std::optional<internal::v1::Order> arrival;
    {
      MutexLock lock(mutex_);
      changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return stopped_ || !arrivals_.empty() || !uploads_.empty();
      });
      if (stopped_) return;
      if (!arrivals_.empty()) {
        arrival = std::move(arrivals_.front());
        arrivals_.pop_front();
      }
    }
    if ((arrival ? Admit(*std::move(arrival)) : SendPiece()).ok()) continue;
    uploads_.clear();
    {
      const MutexLock lock(mutex_);
      arrivals_.clear();
    }
    events_.broken();
  }
}

absl::Status SnapshotUploader::Admit(internal::v1::Order order) {
  const std::string id = order.start().spec().code().snapshot();
  auto upload = std::ranges::find(uploads_, id, &Upload::id);
  if (upload == uploads_.end()) {
    absl::Status asked = Keep(id, nullptr);
    if (IsOutage(asked)) return asked;
    if (!absl::IsNotFound(asked)) {
      events_.ready(std::move(order));
      return absl::OkStatus();
    }
    upload = uploads_.insert(uploads_.end(), Upload{id});
  }
  upload->orders.push_back({std::move(order), absl::Now()});
  return absl::OkStatus();
}

absl::Status SnapshotUploader::SendPiece() {
  Upload& upload = uploads_.front();
  absl::Status status;
  if (upload.archive.empty()) {
    absl::StatusOr<std::string> archive = archives_(upload.id);
    status = archive.status();
    upload.archive = std::move(archive).value_or("");
  }
  if (status.ok()) status = Keep(upload.id, &upload);
  if (IsOutage(status)) return status;
  upload.sent += kUploadPieceBytes;
  if (status.ok() && upload.sent < upload.archive.size()) {
    TellOfWaits();
    return status;
  }
  if (!status.ok()) {
    log::Warning("a snapshot did not reach the submitter",
                 {{"snapshot", upload.id}, {"error", status}});
  }
  for (Waiting& waiting : upload.orders) events_.ready(std::move(waiting.order));
  uploads_.pop_front();
  return absl::OkStatus();
}

void SnapshotUploader::TellOfWaits() {
  const absl::Time long_ago = absl::Now() - kSlowUpload;
  for (Upload& upload : uploads_) {
    for (Waiting& waiting : upload.orders) {
      if (waiting.since < long_ago && !std::exchange(waiting.told, true))
        events_.slow(waiting.order);
    }
  }
}

absl::Status SnapshotUploader::Keep(const std::string& id, const Upload* upload) {
  internal::v1::KeepSnapshotRequest request;
  request.set_id(id);
  if (upload != nullptr) {
    request.set_piece(upload->archive.substr(upload->sent, kUploadPieceBytes));
    request.set_offset(static_cast<int64_t>(upload->sent));
    request.set_size(std::ssize(upload->archive));
  }
  grpc::ClientContext context;
  sink_->link().Authorize(context);
  context.set_deadline(absl::ToChronoTime(absl::Now() + kPieceTimeout));
  MutexLock lock(mutex_);
  if (stopped_) return absl::UnavailableError("the target has been disconnected");
  call_ = &context;
  lock.unlock();
  internal::v1::KeepSnapshotResponse response;
  const grpc::Status status = (*sink_)->KeepSnapshot(&context, request, &response);
  lock.lock();
  call_ = nullptr;
  return FromGrpc(status);
}

}  // namespace slipway::experiment

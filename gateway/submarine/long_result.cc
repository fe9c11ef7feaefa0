#include "gateway/submarine/long_result.h"

#include "common/base/log.h"

namespace slipway::gateway::submarine {
namespace {

constexpr size_t kPieceBytes = 256 << 10;

}  // namespace

void LongResult::WhenReady(std::function<void()> more) {
  if (pending_.size() < kPieceBytes) return more();
  if (!std::exchange(begun_, true)) exchange_->Begin(MakeResponse(200, kContentType));
  exchange_->Write(std::exchange(pending_, ""), std::move(more));
}

void LongResult::Finish() {
  pending_ += kSuccessEnd;
  if (!begun_) return exchange_->Respond(MakeResponse(200, kContentType, std::move(pending_)));
  exchange_->Write(std::move(pending_), nullptr);
  exchange_->End();
}

void LongResult::Fail(const absl::Status& status) {
  if (!begun_) return exchange_->Respond(Failure(status));
  if (!absl::IsCancelled(status)) log::Warning("a long answer broke off", {{"error", status}});
  exchange_->Abort();
}

}  // namespace slipway::gateway::submarine

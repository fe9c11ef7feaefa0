#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "gateway/http/types.h"
#include "gateway/submarine/envelope.h"

namespace slipway::gateway::submarine {

// An envelope whose result may be of any size, as Submarine's API has no pages. A short one goes
// out whole, so that a late error still sets the status. A long one goes out in pieces.
class LongResult {
 public:
  explicit LongResult(std::shared_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {}

  Exchange& exchange() { return *exchange_; }

  // Where to append the result's JSON.
  std::string& json() { return pending_; }

  // Calls `more` once there is room for more, and never if the client has gone.
  void WhenReady(std::function<void()> more);

  void Finish();

  // Breaks the connection if part of the result is out already.
  void Fail(const absl::Status& status);

 private:
  std::shared_ptr<Exchange> exchange_;
  std::string pending_ = kSuccessBegin;
  bool begun_ = false;
};

}  // namespace slipway::gateway::submarine

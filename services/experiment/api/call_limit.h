#pragma once

#include <prometheus/gauge.h>

#include <memory>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "common/base/mutex.h"
#include "common/rpc/status.h"

namespace slipway::experiment {

// Bounds the calls of one kind that are open at once, in all and for each user. Thread-safe.
class CallLimit {
 public:
  // Hold it until the call is over.
  using Pass = std::shared_ptr<void>;

  // `what` names them in a refusal. `gauge` may be null.
  CallLimit(std::string what, size_t most, size_t most_of_user, prometheus::Gauge* gauge = nullptr)
      : what_(std::move(what)), most_(most), most_of_user_(most_of_user), gauge_(gauge) {}

  // It never waits.
  absl::StatusOr<Pass> Enter(const std::string& user) {
    const MutexLock lock(mutex_);
    const bool is_full = users_.size() >= most_;
    if (is_full || users_.count(user) >= most_of_user_) {
      return WithRetryHint(absl::ResourceExhaustedError(
          absl::StrCat(is_full ? "the server" : user, " has ", is_full ? most_ : most_of_user_, " ",
                       what_, ", which is the limit; try again later")));
    }
    if (gauge_ != nullptr) gauge_->Increment();
    return Pass(this, [this, entry = users_.insert(user)](void*) {
      const MutexLock leaving(mutex_);
      users_.erase(entry);
      if (gauge_ != nullptr) gauge_->Decrement();
    });
  }

 private:
  const std::string what_;
  const size_t most_;
  const size_t most_of_user_;
  prometheus::Gauge* const gauge_;
  Mutex mutex_;
  std::multiset<std::string> users_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway::experiment

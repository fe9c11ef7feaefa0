#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/mutex.h"
#include "common/base/status_macros.h"

namespace slipway {

// Told the outcome of each reload that found a change.
using ReloadListener = std::function<void(const absl::Status&)>;

// A value made from texts that may change, such as files. A bad change leaves the last good value.
// Changes are found by content, so it does not matter how a file is replaced.
template <typename Value>
class Reloadable {
 public:
  using Texts = std::vector<std::string>;
  using Read = std::function<absl::StatusOr<Texts>()>;
  using Parse = std::function<absl::StatusOr<Value>(const Texts&)>;

  Reloadable(Read read, Parse parse, ReloadListener listener)
      : read_(std::move(read)), parse_(std::move(parse)), listener_(std::move(listener)) {}

  // These two are for one thread at a time. Load does not tell the listener.
  absl::Status Load() { return Take(read_()); }

  void Reload() {
    absl::StatusOr<Texts> texts = read_();
    if (texts != last_) listener_(Take(std::move(texts)));
  }

  // Null until a load has succeeded. Thread-safe.
  std::shared_ptr<const Value> get() const {
    const MutexLock lock(mutex_);
    return value_;
  }

 private:
  absl::Status Take(absl::StatusOr<Texts> texts) {
    last_ = std::move(texts);
    RETURN_IF_ERROR(last_.status());
    ASSIGN_OR_RETURN(Value value, parse_(*last_));
    const MutexLock lock(mutex_);
    value_ = std::make_shared<const Value>(std::move(value));
    return absl::OkStatus();
  }

  const Read read_;
  const Parse parse_;
  const ReloadListener listener_;
  absl::StatusOr<Texts> last_;
  mutable Mutex mutex_;
  std::shared_ptr<const Value> value_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway

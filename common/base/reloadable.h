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

// A value made from texts that may change, such as files. A bad change leaves the last good value,
// or what `salvage` makes of that.
// Changes are found by content, so it does not matter how a file is replaced.
template <typename Value>
class Reloadable {
 public:
  using Texts = std::vector<std::string>;
  using Read = std::function<absl::StatusOr<Texts>()>;
  using Parse = std::function<absl::StatusOr<Value>(const Texts&)>;

  // Gets the last good value and its texts, and the present texts, which are none if unreadable.
  using Salvage = std::function<Value(const Value& good, const Texts& before, const Texts& now)>;

  Reloadable(Read read, Parse parse, ReloadListener listener, Salvage salvage = nullptr)
      : read_(std::move(read)),
        parse_(std::move(parse)),
        listener_(std::move(listener)),
        salvage_(std::move(salvage)) {}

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
    absl::StatusOr<Value> value = last_.ok() ? parse_(*last_) : last_.status();
    absl::Status status = value.status();
    if (status.ok()) {
      good_ = std::make_shared<const Value>(*std::move(value));
      good_texts_ = *last_;
    }
    std::shared_ptr<const Value> next = good_;
    if (!status.ok() && good_ != nullptr && salvage_) {
      next = std::make_shared<const Value>(salvage_(*good_, good_texts_, last_.value_or(Texts())));
    }
    const MutexLock lock(mutex_);
    value_ = std::move(next);
    return status;
  }

  const Read read_;
  const Parse parse_;
  const ReloadListener listener_;
  const Salvage salvage_;
  absl::StatusOr<Texts> last_;
  std::shared_ptr<const Value> good_;
  Texts good_texts_;
  mutable Mutex mutex_;
  std::shared_ptr<const Value> value_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace slipway

#pragma once

#include <functional>

#include "absl/status/statusor.h"

namespace slipway::submitter {

enum class Pulled { kMessage, kNothingYet, kEnd };

// Tells a source's reader to pull again. It returns before the reader does so.
using Wake = std::function<void()>;

// The messages of one stream. They are made only when the reader has room, so a slow reader costs
// no memory. A source lives and dies on the thread of one EventLoop.
template <typename Message>
class Source {
 public:
  virtual ~Source() = default;

  // Fills in an empty `message`. After kNothingYet the source calls its Wake once there is more.
  virtual absl::StatusOr<Pulled> Pull(Message& message) = 0;
};

}  // namespace slipway::submitter

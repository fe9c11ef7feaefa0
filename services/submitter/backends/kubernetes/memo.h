#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/submitter/backends/kubernetes/render/adaptation.h"

namespace slipway::submitter::kubernetes {

// What must be known of an attempt after a restart, to tell an object that has vanished or been
// replaced from one that is yet to be made.
struct Memo {
  struct Object {
    std::string uid;
    // Of its spec as Slipway last wrote it.
    int64_t generation = 0;
  };

  // Empty text is an empty memo.
  static absl::StatusOr<Memo> Parse(const std::string& text);
  std::string ToString() const;

  // By "Kind name".
  std::map<std::string, Object> objects;
  // The UID of each replica's pod, by ReplicaName.
  std::map<std::string, std::string> pods;
  // That of its objects.
  Adaptation adaptation;
  // Since when only a part of the group has been scheduled. InfiniteFuture if that is not so.
  absl::Time partial_since = absl::InfiniteFuture();
};

}  // namespace slipway::submitter::kubernetes

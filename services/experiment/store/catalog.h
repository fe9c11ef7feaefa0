#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::experiment {

// Small named things that change seldom, such as templates, each kind apart from the others.
// Thread-safe. A write returns once it is synced.
class Catalog {
 public:
  struct Key {
    std::string kind;
    std::string name;
  };

  virtual ~Catalog() = default;

  virtual absl::StatusOr<std::optional<std::string>> Get(const Key& key) = 0;

  // The first `limit` entries of `after.kind` whose names follow `after.name`, in byte order.
  virtual absl::StatusOr<std::vector<std::string>> List(const Key& after, int limit) = 0;

  // Replaces the entry if it is still `expected`, and says whether it was. An unset value stands
  // for no entry.
  virtual absl::StatusOr<bool> Replace(const Key& key, const std::optional<std::string>& expected,
                                       const std::optional<std::string>& value) = 0;
};

}  // namespace slipway::experiment

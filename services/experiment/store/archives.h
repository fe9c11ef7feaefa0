#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace slipway::experiment {

// The archives of uploaded code, by the id of their snapshot. Thread-safe.
class ArchiveStore {
 public:
  virtual ~ArchiveStore() = default;

  // Waits for its commit. FAILED_PRECONDITION if `owner` has too many that no experiment names.
  virtual absl::Status PutSnapshot(const std::string& id, const std::string& owner,
                                   const std::string& archive) = 0;
  // INVALID_ARGUMENT if there is none, as is the write of a record that names it.
  virtual absl::Status CheckSnapshot(const std::string& id) = 0;
  virtual absl::StatusOr<std::string> GetSnapshot(const std::string& id) = 0;
};

}  // namespace slipway::experiment

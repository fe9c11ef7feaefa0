#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway {

inline constexpr char kCpu[] = "cpu";
inline constexpr char kMemory[] = "memory";
inline constexpr char kGpu[] = "nvidia.com/gpu";

// What one replica requests.
class Resources {
 public:
  // Reads the normal form, "name=quantity,...". Other spellings are the validator's business.
  static absl::StatusOr<Resources> Parse(absl::string_view text);

  // Zero where nothing is requested.
  int64_t cpu_millis() const;
  int64_t memory_bytes() const;
  int64_t gpus() const;
  // All extended resources together: GPUs of any maker, and the like.
  int64_t extended() const;

  // Name to quantity, as written.
  const std::map<std::string, std::string>& quantities() const { return quantities_; }

  void set_memory_bytes(int64_t bytes);

  // The normal form, sorted by name.
  std::string ToString() const;

 private:
  int64_t Millis(const std::string& name) const;

  std::map<std::string, std::string> quantities_;
};

}  // namespace slipway

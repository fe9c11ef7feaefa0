#pragma once

#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway {

// Counts replicas, as if each requested one of it.
inline constexpr char kReplicaCount[] = "replicas";

// How much there is of each of some resources: thousandths of a CPU, and whole units of the rest.
// They are doubles so that no sum overflows, and exact up to 9 * 10^15. A resource that is named
// with zero is not the same as one that is not named.
class Amounts {
 public:
  using Entry = std::pair<std::string, double>;

  // Reads "name=quantity,...", as a person types it. "gpu" stands for nvidia.com/gpu. An error's
  // message quotes the item.
  static absl::StatusOr<Amounts> Parse(absl::string_view text);
  // For text that has been checked, and may name any resource. What it cannot read is left out.
  static Amounts Of(absl::string_view text);

  // Zero if it is not named.
  double operator[](absl::string_view name) const;
  bool Names(absl::string_view name) const;
  bool empty() const { return entries_.empty(); }
  // By name.
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  void Add(absl::string_view name, double amount);
  void Add(const Amounts& other, double times = 1);
  // Its amount of each resource that `names` names, or zero where it has less.
  Amounts Select(const Amounts& names) const;
  // Whether it has more than zero of a resource that `names` names.
  bool HasAnyOf(const Amounts& names) const;

  // The form that Parse reads.
  std::string ToString() const;
  // "6 GPUs and 2Gi of memory".
  std::string Describe() const;
  // "GPUs and memory".
  std::string DescribeNames() const;

  bool operator==(const Amounts&) const = default;

 private:
  absl::InlinedVector<Entry, 4> entries_;
};

// An amount of `name` in CPUs, bytes or devices.
double InWholeUnits(absl::string_view name, double amount);

}  // namespace slipway

#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "slipway/v1/spec.pb.h"

namespace slipway {

// One field of a spec's `slurm`. Its value becomes that of an option of sbatch.
struct SlurmField {
  // What is wrong with a value, as a sentence about the field. Empty if nothing.
  std::string ProblemWith(absl::string_view text) const;
  // The partitions, features or the like that a value names.
  std::vector<absl::string_view> NamesIn(absl::string_view text) const;

  const char* name;
  const std::string& (v1::SlurmOptions::*value)() const;
  // What may stand between its names.
  absl::string_view operators;
};

inline constexpr std::array<SlurmField, 4> kSlurmFields = {{
    {"partition", &v1::SlurmOptions::partition, ","},
    {"account", &v1::SlurmOptions::account, ""},
    {"qos", &v1::SlurmOptions::qos, ""},
    {"constraint", &v1::SlurmOptions::constraint, "&|,()[]*"},
}};

}  // namespace slipway

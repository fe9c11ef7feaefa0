#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway::gateway {

inline constexpr int kMaxJsonDepth = 64;
// Of one object's members, and of the values in one member that is not a spec.
inline constexpr int kMaxJsonValues = 20'000;

struct JsonMember {
  std::string key;
  // The bytes of the value, as written.
  absl::string_view value;
  // How many values it holds, at any depth, give or take the empty lists and objects.
  int size = 1;
};

// The members of a JSON object in their order, duplicates included. No JSON library gives a value's
// own bytes, which a spec needs to keep `0.10` and its duplicate keys. Values are only checked to
// close their strings and brackets, within the limit on depth: whoever reads one checks the rest.
absl::StatusOr<std::vector<JsonMember>> SplitJsonObject(absl::string_view json);

// The same for the first of several values.
absl::StatusOr<std::vector<JsonMember>> SplitFirstJsonObject(absl::string_view json);

// The same for the items of a list, whose keys are empty.
absl::StatusOr<std::vector<JsonMember>> SplitJsonList(absl::string_view json);

}  // namespace slipway::gateway

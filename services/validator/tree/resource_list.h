#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace slipway::validator {

// A `resources` string as people write it, taken apart and not yet checked. Names given to it and
// read from it go by their usual spelling: "GPU" is "nvidia.com/gpu".
class ResourceList {
 public:
  struct Item {
    std::string name;
    // Unset if the item has no "=".
    std::optional<std::string> quantity;
  };

  explicit ResourceList(absl::string_view text);

  const std::vector<Item>& items() const { return items_; }

  std::optional<std::string> Find(absl::string_view name) const;
  void Add(absl::string_view name, absl::string_view quantity);
  void Remove(absl::string_view name);

  std::string ToString() const;

 private:
  std::vector<Item> items_;
};

}  // namespace slipway::validator

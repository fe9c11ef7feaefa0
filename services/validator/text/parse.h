#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "services/validator/tree/node.h"

namespace slipway::validator {

// Why a text cannot be read. It quotes none of the text, which may hold a secret.
struct SyntaxError {
  std::string description;
  TextPosition place;
};

struct Parsed {
  // Those that are not empty, with aliases and merge keys expanded and repeated keys kept.
  std::vector<Node> documents;
  std::optional<SyntaxError> error;
};

// Reads JSON or YAML from any bytes, in time and memory that the limits bound.
Parsed Parse(absl::string_view text);

// The two readers behind Parse. They take UTF-8 with no NUL and no byte-order mark.
Parsed ParseJson(absl::string_view text);
Parsed ParseYaml(absl::string_view text);

// Turns byte offsets, given in rising order, into places.
class PlaceFinder {
 public:
  explicit PlaceFinder(absl::string_view text) : text_(text) {}

  TextPosition At(size_t offset);

 private:
  absl::string_view text_;
  size_t offset_ = 0;
  TextPosition place_ = {1, 1};
};

}  // namespace slipway::validator

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/yaml/node.h"

namespace slipway::yaml {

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

// What bounds the time and memory of a reading. Aliases count for what they copy.
struct ReadLimits {
  // What errors call the text, such as "the spec".
  absl::string_view subject;
  size_t depth = 0;
  // Keys are not counted.
  size_t values = 0;
  size_t bytes = 0;
};

// Reads JSON or YAML from any bytes.
Parsed Parse(absl::string_view text, const ReadLimits& limits);

// Reads settings: one document, which is null if the text is empty, and has no repeated key. An
// error begins with its line.
absl::StatusOr<Node> Load(absl::string_view text);

// The two readers behind Parse. They take UTF-8 with no NUL and no byte-order mark.
Parsed ParseJson(absl::string_view text, const ReadLimits& limits);
Parsed ParseYaml(absl::string_view text, const ReadLimits& limits);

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

}  // namespace slipway::yaml

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gateway/http/types.h"

namespace slipway::gateway {

// The path of a request, split and then decoded, so that %2F and %3A are only text.
struct Path {
  static absl::StatusOr<Path> Parse(absl::string_view text);

  std::vector<std::string> segments;
  // What follows the last colon of the last segment, which still ends with both.
  std::string verb;
};

// A pattern of paths in the grammar of google.api.http, such as "/v1/experiments/{id}:cancel" or
// "/v1/{name=shelves/*/books/**}".
class PathTemplate {
 public:
  static absl::StatusOr<PathTemplate> Parse(absl::string_view text);

  // The value of each variable, if `path` matches.
  std::optional<Fields> Match(const Path& path) const;

  // Of two templates that match a path, whether this one has the better claim: from the left, a
  // literal wins over "*", and that over "**".
  bool Outranks(const PathTemplate& other) const;

  bool has_verb() const { return !verb_.empty(); }
  std::vector<std::string> variables() const;

  // With "{name}" for each variable, as OpenAPI writes paths.
  std::string ToString() const;

 private:
  struct Variable {
    std::string name;
    // Its segments are [begin, end).
    size_t begin;
    size_t end;
  };

  bool AddSegments(absl::string_view text);

  // Literals, "*", and "**" as the last at most.
  std::vector<std::string> segments_;
  std::vector<Variable> variables_;
  std::string verb_;
};

}  // namespace slipway::gateway

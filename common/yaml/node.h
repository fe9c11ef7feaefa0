#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace slipway::yaml {

// A position in a text, from 1. Zero for what came from no text.
struct TextPosition {
  int line = 0;
  int column = 0;
};

// A document, or a part of one, before it has a schema. JSON, YAML and messages all become this.
struct Node {
  enum class Kind { kNull, kScalar, kList, kMap };

  static Node Scalar(std::string text) { return {.kind = Kind::kScalar, .text = std::move(text)}; }

  bool is_null() const { return kind == Kind::kNull; }
  bool is_scalar() const { return kind == Kind::kScalar; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_map() const { return kind == Kind::kMap; }

  // Whether it says nothing: null, "", or a collection of such.
  bool IsBlank() const;

  // A scalar in any of YAML 1.1's spellings, such as true, Yes and off. Nothing for other text.
  std::optional<bool> AsBool() const;

  // The entry of a mapping. Null if there is none, or this is no mapping.
  Node* Find(absl::string_view name);
  const Node* Find(absl::string_view name) const;

  // Removes that entry.
  std::optional<Node> Take(absl::string_view name);

  // Adds or replaces an entry. This must be a mapping, or null and then becomes one.
  Node& Put(absl::string_view name, Node value);

  Kind kind = Kind::kNull;
  // Of an entry of a mapping.
  std::string key;
  // Of a scalar, as it was spelled: numbers and booleans are text until a field gives them a type.
  std::string text;
  std::vector<Node> children;
  // Of the key, if it has one.
  TextPosition place;
  // Whether it carries a YAML anchor.
  bool anchored = false;
  // Whether a scalar is marked as a string, by quotes or otherwise, whatever it spells.
  bool quoted = false;
};

// "a list", "a mapping", "a single value" or "null".
absl::string_view KindWords(const Node& node);

}  // namespace slipway::yaml

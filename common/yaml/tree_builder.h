#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/yaml/parse.h"

namespace slipway::yaml {

// Makes documents from a parser's events, within the limits on depth and size. In a mapping,
// values alternate between key and entry. A call that returns false has recorded an error, and
// the parser should stop.
class TreeBuilder {
 public:
  explicit TreeBuilder(const ReadLimits& limits) : limits_(limits) {}

  absl::string_view subject() const { return limits_.subject; }

  // A scalar or null. `is_merge_key` marks YAML's `<<`. An empty `anchor` is none.
  bool Add(Node node, const std::string& anchor = "", bool is_merge_key = false);
  bool AddAlias(const std::string& anchor, TextPosition place);

  bool Open(Node::Kind kind, TextPosition place, const std::string& anchor = "");
  bool Close();

  bool Fail(std::string description, TextPosition place);

  Parsed Finish() && { return std::move(parsed_); }

 private:
  struct Collection {
    Node node;
    std::string anchor;
    // The key whose entry comes next.
    std::optional<Node> key;
    bool key_is_merge = false;
    // The mappings that `<<` names, the one that wins first.
    std::vector<Node> merged;
  };

  bool Charge(const Node& node, TextPosition place);
  bool Attach(Node node, const std::string& anchor, bool is_merge_key);
  bool AddMerge(Collection& map, Node source);

  const ReadLimits limits_;
  std::vector<Collection> open_;
  std::map<std::string, Node> anchors_;
  size_t values_ = 0;
  size_t bytes_ = 0;
  Parsed parsed_;
};

}  // namespace slipway::yaml

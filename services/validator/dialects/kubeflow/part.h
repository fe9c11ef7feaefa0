#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "services/validator/tree/node.h"
#include "services/validator/tree/report.h"

namespace slipway::validator::kubeflow {

// A mapping of a manifest, whose fields are taken out as they are dealt with. It refuses what is
// left when it is destroyed, so that no field can be dropped by oversight.
class Part {
 public:
  // What is neither a mapping nor null is refused, and so is one of very many fields.
  Part(Node node, std::string path, Report& report);
  Part(Part&& other) noexcept;
  ~Part();

  // Nothing if it is missing, null, or an empty list or mapping.
  std::optional<Node> Take(absl::string_view key);
  // Empty if it is missing.
  std::string TakeText(absl::string_view key);
  // These are empty if it is missing.
  Part Child(absl::string_view key);
  std::vector<Part> Items(absl::string_view key);

  // Takes a field and, if it is there, says so.
  void Remark(absl::string_view key, absl::string_view words);
  void Refuse(absl::string_view key, absl::string_view words);
  // Takes a field, and refuses it unless it has this value.
  void Expect(absl::string_view key, absl::string_view value, absl::string_view words);
  // For fields that say nothing about the job, and for parts that have been refused whole.
  void Ignore(std::initializer_list<absl::string_view> keys);
  void IgnoreTheRest() { node_.children.clear(); }

  // Moves a field, if it is there, into the mapping `to`.
  void Move(absl::string_view key, Node& to, absl::string_view new_key = "");

  // Empty if it is missing, or no single value.
  absl::string_view Peek(absl::string_view key) const;
  // Whether it is there, even if empty.
  bool Has(absl::string_view key) const { return node_.Find(key) != nullptr; }
  std::vector<std::string> Keys() const;
  bool empty() const { return node_.children.empty(); }
  const std::string& path() const { return path_; }
  TextPosition place() const { return node_.place; }
  Report& report() const { return report_; }

 private:
  Node node_;
  const std::string path_;
  Report& report_;
};

// The node at the end of these keys. Null if there is none.
const Node* Under(const Node* node, std::initializer_list<absl::string_view> keys);

// The mapping under `key`, made if there is none.
Node& Section(Node& map, absl::string_view key);

}  // namespace slipway::validator::kubeflow

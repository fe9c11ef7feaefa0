#pragma once

#include <google/protobuf/struct.pb.h>

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "slipway/v1/spec.pb.h"

// A spec in its JSON form, which unlike the message can hold a placeholder in any field.
namespace slipway::experiment {

using Tree = google::protobuf::Struct;

Tree ToTree(const v1::ExperimentSpec& spec);
std::string ToJson(const Tree& tree);

// The mapping under `key`, or an empty one.
const Tree& Branch(const Tree& tree, const std::string& key);
// The same, made if there is none.
Tree& MakeBranch(Tree& tree, const std::string& key);

// A scalar as text. Empty for anything else.
std::string TextOf(const google::protobuf::Value& value);
std::string TextAt(const Tree& tree, const std::string& key);
void SetText(Tree& tree, const std::string& key, const std::string& text);

std::vector<std::string> SortedKeys(const Tree& tree);

// Removes the null entries of all mappings.
void RemoveNulls(Tree& tree);

struct Leaf {
  // Such as "meta.tags[0]".
  std::string path;
  google::protobuf::Value* value = nullptr;
  // A shell reads it: it is a `cmd`, or follows `sh -c` in a `command`.
  bool is_shell = false;
};

// Every scalar, in a fixed order.
std::vector<Leaf> Leaves(Tree& tree);

// The same for all spellings of a path, as of "spec.worker.env_vars" and "spec.Worker.envVars".
std::string FoldPath(absl::string_view path);

// The paths at which two trees differ.
std::vector<std::string> Differences(const Tree& first, const Tree& second);

// Makes in `tree` the changes that lead from `before` to `after`.
void ApplyChanges(const Tree& before, const Tree& after, Tree& tree);

}  // namespace slipway::experiment

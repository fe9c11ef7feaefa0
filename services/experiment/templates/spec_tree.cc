#include "services/experiment/templates/spec_tree.h"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

// NOLINTBEGIN(misc-no-recursion): protobuf's parser bounds the depth of a tree.
namespace slipway::experiment {
namespace {

namespace util = google::protobuf::util;
using google::protobuf::ListValue;
using google::protobuf::Value;

const Value& At(const Tree& tree, const std::string& key) {
  const auto found = tree.fields().find(key);
  return found == tree.fields().end() ? Value::default_instance() : found->second;
}

std::string Join(const std::string& path, const std::string& key) {
  return path.empty() ? key : absl::StrCat(path, ".", key);
}

std::set<std::string> KeysOfBoth(const Tree& first, const Tree& second) {
  std::set<std::string> keys;
  for (const Tree* tree : {&first, &second}) {
    for (const auto& [key, value] : tree->fields()) keys.insert(key);
  }
  return keys;
}

// Whether the word after `before` is the script of a command such as [bash, -ec, SCRIPT]. An empty
// first word stands for the image's entrypoint, which may be a shell.
bool IsScript(const std::vector<std::string>& before) {
  constexpr std::array<absl::string_view, 5> kShells = {"", "sh", "bash", "dash", "ash"};
  if (before.size() < 2) return false;
  const std::string& program = before.front();
  const std::string& option = before.back();
  return std::ranges::count(kShells, program.substr(program.rfind('/') + 1)) > 0 &&
         option.starts_with('-') && !option.starts_with("--") && absl::StrContains(option, 'c');
}

// The words that come before the `args` of `task`, which may be `meta` itself.
std::vector<std::string> CommandOf(const Tree& task, const Tree& meta) {
  const Tree& owner = At(task, "command").has_list_value() ? task : meta;
  std::vector<std::string> words;
  for (const Value& word : At(owner, "command").list_value().values())
    words.push_back(TextOf(word));
  if (words.empty()) words.emplace_back();
  return words;
}

// `command_depth` counts the mappings down to those whose `cmd` and `command` are commands.
void Collect(Value& value, const std::string& path, int command_depth, const Tree& parent,
             const Tree& meta, std::vector<Leaf>& leaves) {
  const bool in_task = command_depth == -1;
  if (value.has_struct_value()) {
    auto& fields = *value.mutable_struct_value()->mutable_fields();
    for (const std::string& key : SortedKeys(value.struct_value())) {
      Collect(fields[key], Join(path, key), command_depth - 1, value.struct_value(), meta, leaves);
    }
  } else if (value.has_list_value()) {
    ListValue& list = *value.mutable_list_value();
    const bool is_args = in_task && path.ends_with(".args");
    const bool is_argv = is_args || (in_task && path.ends_with(".command"));
    std::vector<std::string> before =
        is_args ? CommandOf(parent, meta) : std::vector<std::string>();
    for (int i = 0; i < list.values_size(); ++i) {
      Collect(*list.mutable_values(i), absl::StrCat(path, "[", i, "]"), -2, parent, meta, leaves);
      if (!is_argv) continue;
      if (list.values(i).has_string_value()) leaves.back().is_shell = IsScript(before);
      before.push_back(TextOf(list.values(i)));
    }
  } else {
    leaves.push_back({path, &value, in_task && path.ends_with(".cmd")});
  }
}

void Compare(const Tree& first, const Tree& second, const std::string& path,
             std::vector<std::string>& paths) {
  for (const std::string& key : KeysOfBoth(first, second)) {
    const Value& one = At(first, key);
    const Value& other = At(second, key);
    if (one.has_struct_value() && other.has_struct_value()) {
      Compare(one.struct_value(), other.struct_value(), Join(path, key), paths);
    } else if (!util::MessageDifferencer::Equals(one, other)) {
      paths.push_back(Join(path, key));
    }
  }
}

void RemoveNullsUnder(Value& value) {
  if (value.has_struct_value()) RemoveNulls(*value.mutable_struct_value());
  if (!value.has_list_value()) return;
  for (Value& item : *value.mutable_list_value()->mutable_values()) RemoveNullsUnder(item);
}

}  // namespace

// These conversions between messages and their own JSON cannot fail.
Tree ToTree(const v1::ExperimentSpec& spec) {
  std::string json;
  Tree tree;
  util::MessageToJsonString(spec, &json);
  util::JsonStringToMessage(json, &tree);
  return tree;
}

std::string ToJson(const Tree& tree) {
  std::string json;
  util::MessageToJsonString(tree, &json);
  return json;
}

const Tree& Branch(const Tree& tree, const std::string& key) {
  return At(tree, key).struct_value();
}

Tree& MakeBranch(Tree& tree, const std::string& key) {
  return *(*tree.mutable_fields())[key].mutable_struct_value();
}

std::string TextOf(const Value& value) {
  if (!value.has_number_value() && !value.has_bool_value()) return value.string_value();
  std::string json;
  util::MessageToJsonString(value, &json);
  return json;
}

std::string TextAt(const Tree& tree, const std::string& key) { return TextOf(At(tree, key)); }

void SetText(Tree& tree, const std::string& key, const std::string& text) {
  (*tree.mutable_fields())[key].set_string_value(text);
}

std::vector<std::string> SortedKeys(const Tree& tree) {
  const std::set<std::string> keys = KeysOfBoth(tree, {});
  return {keys.begin(), keys.end()};
}

void RemoveNulls(Tree& tree) {
  auto& fields = *tree.mutable_fields();
  for (auto entry = fields.begin(); entry != fields.end();) {
    RemoveNullsUnder(entry->second);
    const bool is_null =
        entry->second.has_null_value() || entry->second.kind_case() == Value::KIND_NOT_SET;
    entry = is_null ? fields.erase(entry) : std::next(entry);
  }
}

std::vector<Leaf> Leaves(Tree& tree) {
  std::vector<Leaf> leaves;
  for (const std::string& key : SortedKeys(tree)) {
    const int command_depth = key == "meta" ? 0 : key == "spec" ? 1 : -2;
    Collect((*tree.mutable_fields())[key], key, command_depth, tree, Branch(tree, "meta"), leaves);
  }
  return leaves;
}

std::string FoldPath(absl::string_view path) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(path, {{"_", ""}}));
}

std::vector<std::string> Differences(const Tree& first, const Tree& second) {
  std::vector<std::string> paths;
  Compare(first, second, "", paths);
  return paths;
}

void ApplyChanges(const Tree& before, const Tree& after, Tree& tree) {
  for (const std::string& key : KeysOfBoth(before, after)) {
    const Value& old_value = At(before, key);
    const Value& new_value = At(after, key);
    if (util::MessageDifferencer::Equals(old_value, new_value)) continue;
    if (new_value.has_struct_value() && At(tree, key).has_struct_value()) {
      ApplyChanges(old_value.struct_value(), new_value.struct_value(), MakeBranch(tree, key));
    } else if (after.fields().contains(key)) {
      (*tree.mutable_fields())[key] = new_value;
    } else {
      tree.mutable_fields()->erase(key);
    }
  }
}

}  // namespace slipway::experiment
// NOLINTEND(misc-no-recursion)

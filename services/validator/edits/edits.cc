#include "services/validator/edits/edits.h"

#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/yaml/parse.h"
#include "services/validator/dialects/dialects.h"
#include "services/validator/tree/limits.h"
#include "services/validator/tree/resource_list.h"
#include "services/validator/tree/schema.h"
#include "slipway/v1/spec.pb.h"

namespace slipway::validator {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// One level of a path, and the other spelling that a spec may have for it.
struct Step {
  std::string key;
  std::string other_key;
  bool any_case = false;
};

struct Target {
  std::vector<Step> steps;
  std::string path;
  bool is_text = false;
  // How many of the steps lead to the last entry of a map among them.
  size_t entry_depth = 0;
  // If set, the steps lead to a task's `resources`, and this is the one meant.
  std::string resource;
};

absl::string_view TakeSegment(absl::string_view& path) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(path, absl::MaxSplits('.', 1));
  path = parts.second;
  return parts.first;
}

absl::StatusOr<Target> Resolve(absl::string_view rest) {
  Target target;
  const Descriptor* type = v1::ExperimentSpec::descriptor();
  const auto refuse = [&target](absl::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(Quote(target.path), " ", why));
  };
  while (true) {
    const absl::string_view name = TakeSegment(rest);
    const FieldDescriptor* field = FindField(*type, name.substr(0, name.find('[')));
    target.path = Path(target.path, field == nullptr ? name : field->json_name());
    if (field == nullptr) return refuse(DescribeUnknownField(*type, name).description);
    const bool is_list = field->is_repeated() && !field->is_map();
    if (absl::StrContains(name, '[') || (is_list && !rest.empty())) {
      return refuse("cannot be indexed; give its whole value, such as [a, b] for a list");
    }
    target.steps.push_back({field->json_name(), field->name()});
    if (field->is_map() && !rest.empty()) {
      const bool holds_roles = field->name() == "spec";
      field = field->message_type()->map_value();
      // The key of a label may hold dots.
      const absl::string_view key =
          field->message_type() == nullptr ? std::exchange(rest, "") : TakeSegment(rest);
      target.steps.push_back({std::string(key), std::string(key), holds_roles});
      target.path = Path(target.path, key);
      target.entry_depth = target.steps.size();
    }
    if (field->name() == "resources") target.resource = std::string(std::exchange(rest, ""));
    target.is_text = !field->is_repeated() && field->type() == FieldDescriptor::TYPE_STRING;
    if (rest.empty()) return target;
    type = field->message_type();
    if (type == nullptr || type->file() != field->file()) return refuse("has no fields");
  }
}

// The spelling that `map` has for a step, else the usual one.
std::string KeyIn(const Node& map, const Step& step) {
  for (const Node& entry : map.children) {
    if (entry.key == step.key || entry.key == step.other_key ||
        (step.any_case && absl::EqualsIgnoreCase(entry.key, step.key))) {
      return entry.key;
    }
  }
  return step.key;
}

const Node* Follow(const Node& spec, absl::Span<const Step> steps) {
  const Node* node = &spec;
  for (const Step& step : steps) {
    node = node->Find(KeyIn(*node, step));
    if (node == nullptr) break;
  }
  return node;
}

Node Get(const Node& spec, const Target& target) {
  const Node* node = Follow(spec, target.steps);
  if (node == nullptr) return {};
  if (target.resource.empty()) return *node;
  const std::optional<std::string> quantity = ResourceList(node->text).Find(target.resource);
  return quantity ? Node::Scalar(*quantity) : Node();
}

// A null `value` removes the field.
void Set(Node& spec, const Target& target, Node value) {
  Node* parent = &spec;
  for (size_t i = 0; i + 1 < target.steps.size(); ++i) {
    const std::string key = KeyIn(*parent, target.steps[i]);
    Node* next = parent->Find(key);
    if (next == nullptr && value.is_null()) return;
    parent = next != nullptr ? next : &parent->Put(key, {});
    // What is written there is refused when it is decoded.
    if (!parent->is_map() && !parent->IsBlank()) return;
    if (parent->is_list()) parent->children.clear();
  }
  const std::string key = KeyIn(*parent, target.steps.back());
  if (!target.resource.empty()) {
    const Node* present = parent->Find(key);
    ResourceList resources(present != nullptr ? present->text : "");
    resources.Remove(target.resource);
    if (!value.is_null()) resources.Add(target.resource, value.text);
    value = Node::Scalar(resources.ToString());
  }
  if (value.is_null()) {
    parent->Take(key);
  } else {
    parent->Put(key, std::move(value));
  }
}

// A new `cmd` takes the place of a `command`, and the reverse.
void RemoveOtherCommand(Node& spec, Target target) {
  Step& last = target.steps.back();
  const size_t depth = target.steps.front().key == "spec" ? 3 : 2;
  if (target.steps.size() != depth || (last.key != "cmd" && last.key != "command")) return;
  last.key = last.other_key = last.key == "cmd" ? "command" : "cmd";
  Set(spec, target, {});
}

void ForgetPlaces(Node& node) {
  node.place = {};
  for (Node& child : node.children) ForgetPlaces(child);
}

// Text is taken as it stands unless it is null or one quoted string: YAML would cut a command at
// " #", and make a mapping of one that holds ": ".
absl::StatusOr<Node> ParseValue(absl::string_view text, const Target& target) {
  yaml::Parsed parsed = yaml::Parse(text, kReadLimits);
  const bool is_one = !parsed.error && parsed.documents.size() == 1;
  if (target.is_text) {
    if (text == "null") return Node();
    const bool is_quoted = text.size() > 1 && absl::StrContains("\"'", text.front()) &&
                           text.back() == text.front() && is_one && parsed.documents[0].is_scalar();
    const bool is_resource_map = is_one && target.resource.empty() && target.steps.size() == 3 &&
                                 target.steps[0].key == "spec" &&
                                 target.steps[2].key == "resources";
    if (!is_quoted && !is_resource_map) return Node::Scalar(std::string(text));
  }
  if (parsed.error) {
    return absl::InvalidArgumentError(absl::StrCat("the value for ", Quote(target.path),
                                                   " cannot be read: ", parsed.error->description));
  }
  if (parsed.documents.size() > 1) return absl::InvalidArgumentError("holds several documents");
  if (!is_one) return Node();
  return std::move(parsed.documents[0]);
}

absl::Status Override(absl::string_view assignment, Node& spec, Report& report) {
  const size_t equals = assignment.find('=');
  if (equals == absl::string_view::npos) {
    return absl::InvalidArgumentError("has no \"=\"; write path=value, such as meta.name=trial");
  }
  ASSIGN_OR_RETURN(const Target target,
                   Resolve(absl::StripAsciiWhitespace(assignment.substr(0, equals))));
  ASSIGN_OR_RETURN(Node value, ParseValue(assignment.substr(equals + 1), target));
  ForgetPlaces(value);
  RemoveRepeatedKeys(value, target.path, report);
  if (!value.is_null()) RemoveOtherCommand(spec, target);
  Set(spec, target, std::move(value));
  TranslateDialects(spec, report);
  return absl::OkStatus();
}

absl::Status Copy(absl::string_view path, const Node& source, Node& spec) {
  ASSIGN_OR_RETURN(const Target target, Resolve(path));
  const auto entry = absl::MakeConstSpan(target.steps).first(target.entry_depth);
  if (Follow(source, entry) == nullptr && Follow(spec, entry) == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quote(target.path), " is in neither the old spec nor the new one; check its spelling"));
  }
  Set(spec, target, Get(source, target));
  return absl::OkStatus();
}

void ReportRequestField(const absl::Status& status, const std::string& field, Report& report) {
  if (status.ok()) return;
  report.Locate(field, {});  // It is on no line of the spec.
  report.Refuse(field, std::string(status.message()));
}

}  // namespace

void ApplyOverride(absl::string_view assignment, const std::string& field, Node& spec,
                   Report& report) {
  ReportRequestField(Override(assignment, spec, report), field, report);
}

void CopyField(absl::string_view path, const Node& source, Node& spec, Report& report) {
  if (path == "*") {
    spec = source;
    return;
  }
  ReportRequestField(Copy(path, source, spec), "updateMask", report);
}

}  // namespace slipway::validator

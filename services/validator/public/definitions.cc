#include "services/validator/public/definitions.h"

#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/spec/violations.h"
#include "common/yaml/parse.h"
#include "services/validator/dialects/dialects.h"
#include "services/validator/public/validate.h"
#include "services/validator/tree/limits.h"
#include "services/validator/tree/report.h"
#include "services/validator/tree/schema.h"

namespace slipway::validator {
namespace {

absl::Status Verdict(Report report) {
  if (report.ok()) return absl::OkStatus();
  v1::ValidateSpecResponse response;
  std::move(report).WriteTo(response);
  return BadRequest(response.violations());
}

// `wrapper` is the key that Submarine's responses put such a definition under.
absl::StatusOr<Node> ReadMapping(absl::string_view text, absl::string_view wrapper,
                                 Report& report) {
  if (text.size() > kMaxSpecBytes) return BadRequest("text", "is larger than 1 MiB");
  yaml::Parsed parsed = yaml::Parse(text, kReadLimits);
  if (parsed.error) {
    report.Refuse("", parsed.error->description, parsed.error->place);
    return Verdict(std::move(report));
  }
  if (parsed.documents.size() != 1 || !parsed.documents[0].is_map()) {
    return BadRequest("text", "must be one mapping, with a name");
  }
  Node root = std::move(parsed.documents[0]);
  RemoveRepeatedKeys(root, "", report);
  for (const absl::string_view key : {absl::string_view("result"), wrapper}) {
    if (const Node* inner = root.Find(key); inner != nullptr && inner->is_map()) {
      root = Node(*inner);
    }
  }
  for (const char* key :
       {"owner", "builtIn", "built_in", "createTime", "create_time", "updateTime", "update_time"}) {
    root.Take(key);
  }
  return root;
}

void Rename(Node& map, const std::string& path, const char* from, const char* to, Report& report) {
  MoveInto(&map, TakeIfSet(map, from), Path(path, from), Path(path, to), report);
}

void TranslateParameter(Node& parameter, const std::string& path, Report& report) {
  const bool is_submarines = parameter.Find("value") != nullptr;
  Rename(parameter, path, "value", "default", report);
  Rename(parameter, path, "description", "help", report);
  // To Submarine, any word but "true" is false.
  if (Node* required = parameter.Find("required"); required != nullptr && required->is_scalar()) {
    if (absl::EqualsIgnoreCase(required->text, "true")) {
      required->text = "true";
    } else if (is_submarines || required->text.empty()) {
      required->text = "false";
    }
  }
  Node* choices = parameter.Find("choices");
  if (choices == nullptr || !choices->is_list()) return;
  for (Node& choice : choices->children) {
    if (!choice.is_scalar()) continue;
    Node entry{.place = choice.place};
    entry.Put("value", choice);
    choice = std::move(entry);
  }
}

void ToValue(const Node& node, google::protobuf::Value& value) {
  if (node.is_map()) {
    auto& fields = *value.mutable_struct_value()->mutable_fields();
    for (const Node& entry : node.children) ToValue(entry, fields[entry.key]);
  } else if (node.is_list()) {
    auto& list = *value.mutable_list_value();
    for (const Node& item : node.children) ToValue(item, *list.add_values());
  } else if (node.is_scalar()) {
    value.set_string_value(node.text);
  } else {
    value.set_null_value({});
  }
}

}  // namespace

absl::StatusOr<v1::Template> ReadTemplate(absl::string_view text) {
  Report report;
  ASSIGN_OR_RETURN(Node root, ReadMapping(text, "experimentTemplateSpec", report));
  Rename(root, "", "experimentSpec", "spec", report);
  Rename(root, "", "experimentTemplateParamSpec", "parameters", report);
  if (Node* parameters = root.Find("parameters"); parameters != nullptr && parameters->is_list()) {
    int index = 0;
    for (Node& parameter : parameters->children) {
      TranslateParameter(parameter, Path("parameters", index++), report);
    }
  }

  v1::Template result;
  if (const std::optional<Node> spec = TakeIfSet(root, "spec"); spec && spec->is_map()) {
    google::protobuf::Value value;
    ToValue(*spec, value);
    result.mutable_spec()->Swap(value.mutable_struct_value());
  } else if (spec) {
    report.Refuse("spec",
                  absl::StrCat("is ", KindWords(*spec), "; write a mapping with meta and spec"),
                  spec->place);
  }
  Decode(root, result, report);
  RETURN_IF_ERROR(Verdict(std::move(report)));
  return result;
}

absl::StatusOr<v1::Environment> ReadEnvironment(absl::string_view text) {
  Report report;
  ASSIGN_OR_RETURN(Node root, ReadMapping(text, "environmentSpec", report));
  Rename(root, "", "dockerImage", "image", report);
  if (Node* kernel = root.Find("kernelSpec")) {
    Rename(*kernel, "kernelSpec", "dependencies", "condaDependencies", report);
  }
  v1::Environment result;
  Decode(root, result, report);
  RETURN_IF_ERROR(Verdict(std::move(report)));
  return result;
}

}  // namespace slipway::validator

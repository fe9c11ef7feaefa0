#include "gateway/submarine/definition_view.h"

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "gateway/json/printer.h"

namespace slipway::gateway::submarine {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const google::protobuf::Message& message, Unpopulated unpopulated) {
  std::string text;
  AppendJson(message, unpopulated, text);
  return Json::parse(text);
}

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ParameterJson(v1::Parameter parameter) {
  Json json;
  json["name"] = parameter.name();
  json["value"] =
      parameter.required() ? TextOrNull(parameter.default_()) : Json(parameter.default_());
  json["required"] = parameter.required() ? "true" : "false";
  json["description"] = parameter.help();
  if (parameter.generated()) return json;
  if (parameter.title() == parameter.name()) parameter.clear_title();
  if (parameter.type() == "string") parameter.clear_type();
  parameter.clear_default_();
  parameter.clear_required();
  parameter.clear_help();
  json.update(ToJson(parameter, Unpopulated::kOmit));
  return json;
}

}  // namespace

std::string DefinitionJson(const v1::Template& definition) {
  Json json;
  json["experimentTemplateId"]["id"] = 1;
  json["experimentTemplateId"]["serverTimestamp"] =
      absl::ToUnixMillis(FromProto(definition.create_time()));
  Json& spec = json["experimentTemplateSpec"];
  spec["name"] = definition.name();
  spec["author"] = TextOrNull(definition.author());
  spec["description"] = TextOrNull(definition.description());
  spec["parameters"] = Json::array();
  for (const v1::Parameter& parameter : definition.parameters()) {
    spec["parameters"].push_back(ParameterJson(parameter));
  }
  spec["experimentSpec"] = ToJson(definition.spec(), Unpopulated::kOmit);
  if (definition.title() != definition.name()) spec["title"] = definition.title();
  spec["group"] = definition.group();
  return json.dump();
}

std::string DefinitionJson(const v1::Environment& environment) {
  Json json;
  json["environmentId"] = absl::StrCat(
      "environment_", absl::ToUnixMillis(FromProto(environment.create_time())), "_0001");
  Json& spec = json["environmentSpec"];
  spec["name"] = environment.name();
  spec["dockerImage"] = TextOrNull(environment.image());
  spec["kernelSpec"] = environment.has_kernel_spec()
                           ? ToJson(environment.kernel_spec(), Unpopulated::kWrite)
                           : Json();
  spec["description"] = TextOrNull(environment.description());
  spec["image"] = nullptr;
  for (const auto& [name, value] :
       std::map(environment.env_vars().begin(), environment.env_vars().end())) {
    spec["envVars"][name] = value;
  }
  return json.dump();
}

}  // namespace slipway::gateway::submarine

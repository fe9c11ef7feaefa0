#include "common/yaml/documents.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/base/status_macros.h"

namespace slipway {
namespace {

namespace protobuf = google::protobuf;
using Json = nlohmann::ordered_json;

// MessageToJsonString would put the keys of a map in a different order in each process.
absl::StatusOr<Json> ToJson(const protobuf::Message& message, bool omit_defaults) {
  std::string bytes;
  {
    protobuf::io::StringOutputStream stream(&bytes);
    protobuf::io::CodedOutputStream output(&stream);
    output.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&output);
  }
  const std::unique_ptr<protobuf::util::TypeResolver> types(
      protobuf::util::NewTypeResolverForDescriptorPool("type.googleapis.com",
                                                       protobuf::DescriptorPool::generated_pool()));
  protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = !omit_defaults;
  std::string text;
  const auto status = protobuf::util::BinaryToJsonString(
      types.get(), "type.googleapis.com/" + message.GetTypeName(), bytes, &text, options);
  if (!status.ok()) return absl::InternalError("cannot print as JSON: " + status.ToString());
  return Json::parse(text);
}

// Whether every YAML reader takes `text`, unquoted, for this same string. yaml-cpp would leave
// "1" and "no" unquoted.
bool IsPlain(const std::string& text) {
  constexpr std::array kKeywords = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const auto is_safe = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(" _-./=,", c);
  };
  return !text.empty() && absl::ascii_isalpha(text.front()) && text.back() != ' ' &&
         std::ranges::all_of(text, is_safe) &&
         std::ranges::count(kKeywords, absl::AsciiStrToLower(text)) == 0;
}

void EmitString(const std::string& text, YAML::Emitter& yaml) {
  if (!IsPlain(text)) yaml << YAML::DoubleQuoted;
  yaml << text;
}

void Emit(const Json& json, YAML::Emitter& yaml) {
  if (json.is_structured() && json.empty()) yaml << YAML::Flow;
  if (json.is_object()) {
    yaml << YAML::BeginMap;
    for (const auto& [key, value] : json.items()) {
      EmitString(key, yaml);
      Emit(value, yaml);
    }
    yaml << YAML::EndMap;
  } else if (json.is_array()) {
    yaml << YAML::BeginSeq;
    for (const Json& item : json) Emit(item, yaml);
    yaml << YAML::EndSeq;
  } else if (json.is_string()) {
    EmitString(json.get_ref<const std::string&>(), yaml);
  } else {
    yaml << json.dump();
  }
}

}  // namespace

absl::StatusOr<std::string> ToDocument(const protobuf::Message& message, Format format,
                                       DocumentStyle style) {
  ASSIGN_OR_RETURN(const Json json, ToJson(message, style.omit_defaults));
  if (format == Format::kJson) return json.dump(style.one_line ? -1 : 2) + "\n";
  YAML::Emitter yaml;
  yaml << YAML::BeginDoc;
  Emit(json, yaml);
  return std::string(yaml.c_str()) + "\n";
}

}  // namespace slipway

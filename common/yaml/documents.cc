#include "common/yaml/documents.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <nlohmann/json.hpp>

#include "common/base/status_macros.h"
#include "common/yaml/emit.h"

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

}  // namespace

absl::StatusOr<std::string> ToDocument(const protobuf::Message& message, Format format,
                                       DocumentStyle style) {
  ASSIGN_OR_RETURN(Json json, ToJson(message, style.omit_defaults));
  if (style.with_lists_of != nullptr) {
    ASSIGN_OR_RETURN(const Json more, ToJson(*style.with_lists_of, style.omit_defaults));
    for (const auto& [name, value] : more.items()) {
      if (value.is_array()) json[name] = value;
    }
  }
  if (format == Format::kJson) return json.dump(style.one_line ? -1 : 2) + "\n";
  return "---\n" + ToYaml(json);
}

}  // namespace slipway

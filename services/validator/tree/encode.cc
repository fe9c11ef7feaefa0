#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/unknown_field_set.h>

#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "services/validator/tree/schema.h"

namespace slipway::validator {
namespace {

using google::protobuf::Duration;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// `index` is -1 for a field that is not repeated.
Node EncodeValue(const Message& message, const FieldDescriptor& field, int index,
                 const std::string& path, Report& report) {
  const auto& reflection = *message.GetReflection();
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return Node::Scalar(index < 0 ? reflection.GetString(message, &field)
                                  : reflection.GetRepeatedString(message, &field, index));
  }
  if (field.cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) {
    Node number = Node::Scalar("");
    google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &number.text);
    return number;
  }
  const Message& part = index < 0 ? reflection.GetMessage(message, &field)
                                  : reflection.GetRepeatedMessage(message, &field, index);
  if (const auto* duration = google::protobuf::DynamicCastToGenerated<Duration>(&part)) {
    return Node::Scalar(absl::FormatDuration(FromProto(*duration)));
  }
  return Encode(part, path, report);
}

Node EncodeField(const Message& message, const FieldDescriptor& field, const std::string& path,
                 Report& report) {
  if (!field.is_repeated()) return EncodeValue(message, field, -1, path, report);
  const auto& reflection = *message.GetReflection();
  Node node{.kind = field.is_map() ? Node::Kind::kMap : Node::Kind::kList};
  for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
    if (!field.is_map()) {
      node.children.push_back(EncodeValue(message, field, i, Path(path, i), report));
      continue;
    }
    const Message& pair = reflection.GetRepeatedMessage(message, &field, i);
    std::string key = pair.GetReflection()->GetString(pair, field.message_type()->map_key());
    node.children.push_back(
        EncodeValue(pair, *field.message_type()->map_value(), -1, Path(path, key), report));
    node.children.back().key = std::move(key);
  }
  return node;
}

}  // namespace

Node Encode(const Message& message, const std::string& path, Report& report) {
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  if (!unknown.empty()) {
    report.Refuse(path, absl::StrCat("has a field number ", unknown.field(0).number(),
                                     " that this server does not know; the client may be newer"));
  }
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  Node node{.kind = Node::Kind::kMap};
  for (const FieldDescriptor* field : fields) {
    node.Put(field->json_name(),
             EncodeField(message, *field, Path(path, field->json_name()), report));
  }
  return node;
}

}  // namespace slipway::validator

#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "services/validator/tree/node.h"
#include "services/validator/tree/report.h"

namespace google::protobuf {
class Descriptor;
class FieldDescriptor;
class Message;
}  // namespace google::protobuf

// Between nodes and messages, by reflection: a new field of the spec needs no code here.
namespace slipway::validator {

// By its JSON name or its name in the .proto file. Null if there is none.
const google::protobuf::FieldDescriptor* FindField(const google::protobuf::Descriptor& type,
                                                   absl::string_view name);

struct UnknownField {
  // "is not a field; did you mean ...?"
  std::string description;
  // The field of the same message that was probably meant, if any.
  std::string meant;
};

UnknownField DescribeUnknownField(const google::protobuf::Descriptor& type, absl::string_view name);

// Refuses and removes the second entry of any key.
void RemoveRepeatedKeys(Node& node, const std::string& path, Report& report);

// Fills `message` with all that can be read of `node`, and reports the rest.
void Decode(const Node& node, google::protobuf::Message& message, Report& report);

// The reverse. It refuses fields that this version does not know.
Node Encode(const google::protobuf::Message& message, const std::string& path, Report& report);

}  // namespace slipway::validator

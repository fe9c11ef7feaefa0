#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

// The fields of any message, by the names and text values that a URL carries.
namespace slipway::gateway {

// Each field but the last is a singular message that holds the next.
using FieldPath = std::vector<const google::protobuf::FieldDescriptor*>;

// By either spelling. Null if there is none.
const google::protobuf::FieldDescriptor* FindField(const google::protobuf::Descriptor& type,
                                                   absl::string_view name);

// Follows names with dots between them. Empty if there is no such field.
FieldPath ResolvePath(const google::protobuf::Descriptor& type, absl::string_view names);

// Whether text can give its value: a scalar, a timestamp, a duration or a field mask.
bool IsTextual(const google::protobuf::FieldDescriptor& field);

// Sets the field, or appends to it if it is repeated. An error's message continues a sentence whose
// subject is the text.
absl::Status SetField(google::protobuf::Message& message, const FieldPath& path,
                      const std::string& text);

// Adds an entry to a map. The errors are those of SetField.
absl::Status SetEntry(google::protobuf::Message& message, const FieldPath& path,
                      const std::string& key, const std::string& text);

// An empty message of a generated type. It belongs to `arena` if there is one.
google::protobuf::Message* NewMessage(const google::protobuf::Descriptor& type,
                                      google::protobuf::Arena* arena);
std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor& type);

}  // namespace slipway::gateway

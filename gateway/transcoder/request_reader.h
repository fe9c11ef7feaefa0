#pragma once

#include <optional>

#include "absl/status/status.h"
#include "gateway/http/types.h"
#include "gateway/transcoder/binding.h"
#include "gateway/transcoder/fields.h"

namespace slipway::gateway {

// The two ways in which a request may carry a spec: a oneof of a message and a string `text`.
// Templates and environments are carried in the same way.
struct SpecSource {
  static std::optional<SpecSource> Of(const google::protobuf::Descriptor& request);

  const google::protobuf::FieldDescriptor* spec;
  const google::protobuf::FieldDescriptor* text;
};

// What to do with a parameter or a key that names no field.
enum class UnknownFields { kRefuse, kIgnore };

// Fills the RPC's request from the query, then the body, then the variables of the path.
//
// A spec is always handed on as `text`, byte for byte, so that the validator alone reads specs. It
// is the `spec` member of a JSON body, or the whole body if that is YAML or a JSON spec file.
absl::Status ReadRequest(const Binding& binding, const Request& request, const Fields& variables,
                         google::protobuf::Message& message,
                         UnknownFields unknown = UnknownFields::kRefuse);

}  // namespace slipway::gateway

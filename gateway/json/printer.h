#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace google::protobuf {
class Message;
}

// Protobuf's canonical JSON. The library's own printer serialises the message and rebuilds its
// types on every call, which costs more than the rest of a request, and cannot write the nulls
// that grpc-gateway does.
namespace slipway::gateway {

enum class Unpopulated {
  // Zero values, and null for a message. Still nothing for an `optional` or a member of a oneof.
  kWrite,
  kOmit,
};

// Appends one line. Map keys are sorted, so equal messages give equal text.
void AppendJson(const google::protobuf::Message& message, Unpopulated unpopulated,
                std::string& out);

// Appends a google.rpc.Status.
void AppendJson(const absl::Status& status, std::string& out);

// Appends UTF-8 `text` as the inside of a JSON string.
void AppendEscaped(absl::string_view text, std::string& out);

}  // namespace slipway::gateway

#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace google::protobuf {
class Message;
}

// Messages for scripts, in protobuf's JSON mapping.
namespace slipway {

enum class Format { kText, kJson, kYaml };

struct DocumentStyle {
  // JSON on one line, for streams.
  bool one_line = false;
  // Leave out zeros and empty values, as the author of a spec would.
  bool omit_defaults = false;
  // The repeated fields of this follow the message's own fields.
  const google::protobuf::Message* with_lists_of = nullptr;
};

// One document that ends in a line feed, the same for equal messages. `format` is not kText.
absl::StatusOr<std::string> ToDocument(const google::protobuf::Message& message, Format format,
                                       DocumentStyle style = {});

}  // namespace slipway

#pragma once

#include <google/protobuf/descriptor.h>

#include <string>

#include "absl/strings/string_view.h"

namespace slipway::gateway {

// The API's FileDescriptorSet with its source information, which generated code lacks. The build
// writes the definition.
absl::string_view ApiDescriptorSet();

// The comments of the API's .proto files.
class Comments {
 public:
  Comments();

  // The comment before a service, RPC, message, field or enum, as one line. Empty if none.
  std::string Of(const std::string& full_name) const;

 private:
  google::protobuf::DescriptorPool pool_;
};

}  // namespace slipway::gateway

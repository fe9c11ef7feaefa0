#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace google::protobuf {
class MethodDescriptor;
class ServiceDescriptor;
}  // namespace google::protobuf

namespace slipway::gateway {

// One HTTP route of an RPC, from its google.api.http option.
struct Binding {
  const google::protobuf::MethodDescriptor* rpc = nullptr;
  std::string method;
  std::string path;
  // "*", the name of the field that the body fills, or empty for no body.
  std::string body;
};

// An RPC without the option has none, and so is not exposed. Fails on a rule that names a field the
// request lacks, or that needs client streaming or `response_body`.
absl::StatusOr<std::vector<Binding>> BindingsOf(const google::protobuf::ServiceDescriptor& service);

}  // namespace slipway::gateway

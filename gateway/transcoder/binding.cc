#include "gateway/transcoder/binding.h"

#include <google/protobuf/descriptor.h>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "gateway/http/path_template.h"
#include "gateway/transcoder/fields.h"
#include "google/api/annotations.pb.h"

namespace slipway::gateway {
namespace {

using google::api::HttpRule;

std::pair<std::string, std::string> MethodAndPath(const HttpRule& rule) {
  if (rule.has_get()) return {"GET", rule.get()};
  if (rule.has_put()) return {"PUT", rule.put()};
  if (rule.has_post()) return {"POST", rule.post()};
  if (rule.has_patch()) return {"PATCH", rule.patch()};
  if (rule.has_delete_()) return {"DELETE", rule.delete_()};
  return {rule.custom().kind(), rule.custom().path()};
}

absl::StatusOr<Binding> Bind(const google::protobuf::MethodDescriptor& rpc, const HttpRule& rule) {
  if (rpc.client_streaming() || !rule.response_body().empty()) {
    return absl::UnimplementedError(absl::StrCat(
        rpc.full_name(), ": the gateway has neither client streaming nor response_body"));
  }
  const auto [method, path] = MethodAndPath(rule);
  ASSIGN_OR_RETURN(const PathTemplate parsed, PathTemplate::Parse(path));
  std::vector<std::string> fields = parsed.variables();
  if (!rule.body().empty() && rule.body() != "*") fields.push_back(rule.body());
  for (const std::string& field : fields) {
    if (ResolvePath(*rpc.input_type(), field).empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(rpc.full_name(), ": its request has no field \"", field, "\""));
    }
  }
  return Binding{&rpc, method, path, rule.body()};
}

}  // namespace

absl::StatusOr<std::vector<Binding>> BindingsOf(
    const google::protobuf::ServiceDescriptor& service) {
  std::vector<Binding> bindings;
  for (int index = 0; index < service.method_count(); ++index) {
    const google::protobuf::MethodDescriptor& rpc = *service.method(index);
    if (!rpc.options().HasExtension(google::api::http)) continue;
    const HttpRule& rule = rpc.options().GetExtension(google::api::http);
    ASSIGN_OR_RETURN(bindings.emplace_back(), Bind(rpc, rule));
    for (const HttpRule& additional : rule.additional_bindings()) {
      ASSIGN_OR_RETURN(bindings.emplace_back(), Bind(rpc, additional));
    }
  }
  return bindings;
}

}  // namespace slipway::gateway

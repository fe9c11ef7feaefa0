#include "common/rpc/call_rules.h"

#include <google/protobuf/descriptor.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "slipway/v1/options.pb.h"

namespace slipway {

// The build lists the files of all services, in code that also makes the linker keep them.
std::vector<const google::protobuf::FileDescriptor*> ServiceFiles();

namespace {

void AddRule(const google::protobuf::MethodDescriptor& method, std::vector<Rule>& rules) {
  const v1::CallRule& option = method.options().GetExtension(v1::call);
  const auto add = [&](Need need) {
    rules.push_back({absl::StrCat(method.service()->full_name(), "/", method.name()), need,
                     option.audited(), option.retried()});
  };
  if (option.role() == v1::CALLER_ROLE_ANYONE) add(Need::kNothing);
  if (option.role() == v1::CALLER_ROLE_SIGNED_IN) add(Need::kToken);
  if (option.role() == v1::CALLER_ROLE_VIEWER) add(Need::kViewer);
  if (option.role() == v1::CALLER_ROLE_SUBMITTER) add(Need::kSubmitter);
  if (option.role() == v1::CALLER_ROLE_ADMIN) add(Need::kAdmin);
  if (option.role() == v1::CALLER_ROLE_SERVICE) add(Need::kService);
}

}  // namespace

absl::Span<const Rule> CallRules() {
  static const auto* const kRules = [] {
    auto* rules = new std::vector<Rule>;
    for (const google::protobuf::FileDescriptor* file : ServiceFiles()) {
      const google::protobuf::ServiceDescriptor& service = *file->service(0);
      for (int index = 0; index < service.method_count(); ++index) {
        AddRule(*service.method(index), *rules);
      }
    }
    return rules;
  }();
  return *kRules;
}

}  // namespace slipway

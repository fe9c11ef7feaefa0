#include "gateway/openapi/comments.h"

#include <google/protobuf/descriptor.pb.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace slipway::gateway {

Comments::Comments() {
  google::protobuf::FileDescriptorSet files;
  files.ParseFromString(std::string(ApiDescriptorSet()));
  pool_.AllowUnknownDependencies();  // Google's own files are left out of the set.
  for (const google::protobuf::FileDescriptorProto& file : files.file()) pool_.BuildFile(file);
}

std::string Comments::Of(const std::string& full_name) const {
  google::protobuf::SourceLocation location;
  const auto locate = [&location](const auto* element) {
    return element != nullptr && element->GetSourceLocation(&location);
  };
  if (!locate(pool_.FindFieldByName(full_name)) && !locate(pool_.FindMethodByName(full_name)) &&
      !locate(pool_.FindMessageTypeByName(full_name)) &&
      !locate(pool_.FindEnumTypeByName(full_name)) && !locate(pool_.FindServiceByName(full_name))) {
    return "";
  }
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(location.leading_comments), {{"\n", ""}});
}

}  // namespace slipway::gateway

// An input is a spec's text, then any number of overrides, each after a byte 1. An override with
// no "=" is a path of the update mask.
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/base/text.h"
#include "common/spec/frameworks/group.h"
#include "services/validator/public/validate.h"
#include "tests/fuzz/require.h"

namespace slipway {
namespace {

using google::protobuf::util::MessageDifferencer;
using validator::Validate;

void CheckNormalForm(const v1::ExperimentSpec& spec) {
  Require(Group::FromSpec(spec).ok(), "a submitter can read a valid spec");
  v1::ValidateSpecRequest again;
  *again.mutable_spec() = spec;
  Require(MessageDifferencer::Equals(Validate(again).spec(), spec), "normalising is idempotent");
  Require(google::protobuf::util::MessageToJsonString(spec, again.mutable_text()).ok(),
          "a valid spec has a JSON form");
  Require(MessageDifferencer::Equals(Validate(again).spec(), spec),
          "the JSON form reads back the same");
}

void CheckResponse(const v1::ValidateSpecResponse& response) {
  Require(response.has_spec() == response.violations().empty(), "there is a spec or a violation");
  for (const v1::Violation& violation : response.violations()) {
    Require(!violation.description().empty(), "a violation says why");
    Require(violation.description().size() < 1000, "a violation is short");
    Require(IsUtf8(violation.field()) && IsUtf8(violation.description()), "a violation is UTF-8");
  }
  if (response.has_spec()) CheckNormalForm(response.spec());
}

void CheckInput(absl::string_view input) {
  const std::vector<std::string> parts = absl::StrSplit(input, '\1');
  v1::ValidateSpecRequest request;
  request.set_text(parts[0]);
  const v1::ValidateSpecResponse plain = Validate(request);
  CheckResponse(plain);

  const std::vector<std::string> documents = validator::SplitDocuments(parts[0]);
  Require(!documents.empty(), "a file has a document");
  if (documents.size() > 1) {
    for (const std::string& document : documents) {
      v1::ValidateSpecRequest one;
      one.set_text(document);
      CheckResponse(Validate(one));
    }
  }

  if (parts.size() == 1) return;
  *request.mutable_base() = plain.spec();
  for (size_t i = 1; i < parts.size(); ++i) {
    *(absl::StrContains(parts[i], '=') ? request.add_overrides()
                                       : request.mutable_update_mask()->add_paths()) = parts[i];
  }
  CheckResponse(Validate(request));
}

}  // namespace
}  // namespace slipway

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  slipway::CheckInput({reinterpret_cast<const char*>(data), size});
  return 0;
}

#include "tests/services/validator/verdict.h"

#include <google/protobuf/util/message_differencer.h>

#include "common/spec/violations.h"

namespace slipway::validator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ResultOf;

std::vector<std::string> Lines(const slipway::Violations& violations) {
  std::vector<std::string> lines;
  for (const v1::Violation& violation : violations) lines.push_back(Describe(violation));
  return lines;
}

}  // namespace

v1::ValidateSpecResponse Check(const std::string& text, const std::vector<std::string>& overrides) {
  v1::ValidateSpecRequest request;
  request.set_text(text);
  request.mutable_overrides()->Assign(overrides.begin(), overrides.end());
  return Validate(request);
}

v1::ExperimentSpec Accepted(const v1::ValidateSpecResponse& response) {
  EXPECT_THAT(Violations(response), IsEmpty());
  v1::ValidateSpecRequest again;
  *again.mutable_spec() = response.spec();
  EXPECT_THAT(Validate(again).spec(), SameAs(response.spec()));
  return response.spec();
}

v1::ExperimentSpec Accepted(const std::string& text, const std::vector<std::string>& overrides) {
  return Accepted(Check(text, overrides));
}

std::vector<std::string> Violations(const v1::ValidateSpecResponse& response) {
  return Lines(response.violations());
}

std::vector<std::string> Warnings(const v1::ValidateSpecResponse& response) {
  return Lines(response.warnings());
}

testing::Matcher<v1::ValidateSpecResponse> IsRefused(const std::string& words) {
  return AllOf(ResultOf(Violations, ElementsAre(HasSubstr(words))),
               testing::Property(&v1::ValidateSpecResponse::has_spec, false));
}

testing::Matcher<v1::ValidateSpecResponse> IsWarned(const std::string& words) {
  return AllOf(ResultOf(Violations, IsEmpty()), ResultOf(Warnings, ElementsAre(HasSubstr(words))));
}

testing::Matcher<v1::ExperimentSpec> SameAs(const v1::ExperimentSpec& spec) {
  return testing::Truly([spec](const v1::ExperimentSpec& other) {
    return google::protobuf::util::MessageDifferencer::Equals(spec, other);
  });
}

}  // namespace slipway::validator

namespace slipway::v1 {

void PrintTo(const ValidateSpecResponse& response, std::ostream* out) {
  *out << response.ShortDebugString().substr(0, 2000);
}

void PrintTo(const ExperimentSpec& spec, std::ostream* out) { *out << spec.ShortDebugString(); }

}  // namespace slipway::v1

#include "common/spec/violations.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "google/rpc/error_details.pb.h"

namespace slipway {
namespace {

constexpr char kBadRequestType[] = "type.googleapis.com/google.rpc.BadRequest";
constexpr size_t kMaxDetailBytes = 2500;
constexpr size_t kMaxFieldBytes = 200;
constexpr size_t kMaxDescriptionBytes = 500;

std::string Place(const v1::Violation& violation) {
  if (violation.line() == 0) return "";
  return absl::StrCat(" (line ", violation.line(), ", column ", violation.column(), ")");
}

}  // namespace

v1::Violation MakeViolation(absl::string_view field, absl::string_view description) {
  v1::Violation violation;
  violation.set_field(ToUtf8(field));
  violation.set_description(ToUtf8(description));
  return violation;
}

std::string Describe(const v1::Violation& violation) {
  return absl::StrCat(violation.field(), violation.field().empty() ? "" : ": ",
                      violation.description(), Place(violation));
}

absl::Status BadRequest(const Violations& violations) {
  google::rpc::BadRequest details;
  int left = violations.size();
  for (const v1::Violation& violation : violations) {
    if (details.ByteSizeLong() > kMaxDetailBytes) {
      details.add_field_violations()->set_description(
          absl::StrCat(left, " more violations are left out; validating the spec lists them all"));
      break;
    }
    auto& detail = *details.add_field_violations();
    detail.set_field(Abridge(violation.field(), kMaxFieldBytes));
    detail.set_description(Abridge(violation.description(), kMaxDescriptionBytes) +
                           Place(violation));
    --left;
  }
  std::string message = Abridge(Describe(violations.at(0)), kMaxFieldBytes + kMaxDescriptionBytes);
  if (violations.size() > 1) absl::StrAppend(&message, "; and ", violations.size() - 1, " more");
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kBadRequestType, absl::Cord(details.SerializeAsString()));
  return status;
}

absl::Status BadRequest(absl::string_view field, absl::string_view description) {
  Violations violations;
  violations.Add(MakeViolation(field, description));
  return BadRequest(violations);
}

absl::Status Within(absl::string_view path, const absl::Status& error) {
  if (error.ok()) return error;
  absl::Status whole(error.code(), absl::StrCat(path, ": ", error.message()));
  error.ForEachPayload([&whole](absl::string_view type, const absl::Cord& payload) {
    whole.SetPayload(type, payload);
  });
  google::rpc::BadRequest details;
  const auto payload = error.GetPayload(kBadRequestType);
  if (!payload || !details.ParseFromString(std::string(*payload))) return whole;
  for (auto& detail : *details.mutable_field_violations()) {
    detail.set_field(absl::StrCat(path, detail.field().empty() ? "" : ".", detail.field()));
  }
  whole.SetPayload(kBadRequestType, absl::Cord(details.SerializeAsString()));
  return whole;
}

}  // namespace slipway

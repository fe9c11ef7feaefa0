#include "tools/cli/violation_reports.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/rpc/error_details.pb.h"
#include "tools/cli/output/describe.h"

namespace slipway::cli {
namespace {

void PrintAll(const Violations& violations, const std::string& source, Severity severity,
              Console& console) {
  for (v1::Violation violation : violations) {
    if (source == kCommandSource) violation.clear_line();
    console.Print(Stream::kError,
                  DescribeViolation(violation, source, severity, console.painter(Stream::kError)));
  }
}

Violations ViolationsIn(const absl::Status& error) {
  const auto payload = error.GetPayload("type.googleapis.com/google.rpc.BadRequest");
  google::rpc::BadRequest details;
  Violations violations;
  if (!payload || !details.ParseFromString(std::string(*payload))) return violations;
  for (const auto& detail : details.field_violations()) {
    violations.Add(MakeViolation(detail.field(), detail.description()));
  }
  return violations;
}

}  // namespace

void PrintErrors(const Violations& errors, const std::string& source, Console& console) {
  PrintAll(errors, source, Severity::kError, console);
}

void PrintWarnings(const Violations& warnings, const std::string& source, Console& console) {
  PrintAll(warnings, source, Severity::kWarning, console);
}

absl::Status ReportRefusal(const absl::Status& error, const std::string& source, Console& console,
                           absl::string_view what) {
  const Violations violations = ViolationsIn(error);
  if (violations.empty()) return error;
  PrintErrors(violations, source, console);
  return absl::InvalidArgumentError(absl::StrCat("the server refused the ", what));
}

absl::Status ReportBatchRefusal(const absl::Status& error, const std::vector<std::string>& sources,
                                Console& console) {
  for (size_t index = 0; index < sources.size(); ++index) {
    const std::string place = absl::StrCat("requests[", index, "]");
    absl::string_view message = error.message();
    if (!absl::ConsumePrefix(&message, place)) continue;
    Violations violations = ViolationsIn(error);
    if (violations.empty()) return {error.code(), absl::StrCat(sources[index], message)};
    for (v1::Violation& violation : violations) {
      violation.mutable_field()->erase(0, place.size() + 1);
    }
    PrintErrors(violations, sources[index], console);
    return absl::InvalidArgumentError("the server refused the spec");
  }
  return ReportRefusal(error, "", console);
}

}  // namespace slipway::cli

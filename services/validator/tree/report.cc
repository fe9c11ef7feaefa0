#include "services/validator/tree/report.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/violations.h"
#include "services/validator/tree/limits.h"
#include "slipway/v1/validation_service.pb.h"

namespace slipway::validator {
namespace {

absl::string_view Parent(absl::string_view field) {
  const size_t end = field.find_last_of(".[");
  return end == absl::string_view::npos ? "" : field.substr(0, end);
}

}  // namespace

std::string Path(absl::string_view parent, absl::string_view key) {
  return absl::StrCat(parent, parent.empty() ? "" : ".", Excerpt(key));
}

std::string Path(absl::string_view parent, int index) {
  return absl::StrCat(parent, "[", index, "]");
}

void Report::Findings::Add(Finding finding) {
  if (kept.size() < kMaxViolations) {
    kept.push_back(std::move(finding));
  } else {
    ++left_out;
  }
}

void Report::Locate(const std::string& field, TextPosition place) { places_[field] = place; }

void Report::Refuse(const std::string& field, std::string description, TextPosition place) {
  if (!IsUnread(field)) violations_.Add({field, std::move(description), place});
}

void Report::Warn(const std::string& field, std::string description, TextPosition place) {
  warnings_.Add({field, std::move(description), place});
}

void Report::MarkUnread(const std::string& field) { unread_.insert(field); }

bool Report::IsUnread(absl::string_view field) const {
  for (; !field.empty(); field = Parent(field)) {
    if (unread_.contains(field)) return true;
  }
  return false;
}

TextPosition Report::PlaceOf(absl::string_view field) const {
  while (true) {
    if (const auto found = places_.find(field); found != places_.end()) return found->second;
    if (field.empty()) return {};
    field = Parent(field);
  }
}

void Report::Arrange(std::vector<Finding>& findings) const {
  for (Finding& finding : findings) {
    if (finding.place.line == 0) finding.place = PlaceOf(finding.field);
  }
  const auto order = [](const Finding& finding) {
    return std::tie(finding.place.line, finding.place.column, finding.field, finding.description);
  };
  std::ranges::sort(findings, {}, order);
  const auto same = [&order](const Finding& a, const Finding& b) { return order(a) == order(b); };
  findings.erase(std::unique(findings.begin(), findings.end(), same), findings.end());
}

void Report::WriteTo(v1::ValidateSpecResponse& response) && {
  const auto write = [this](Findings& findings, Violations& out) {
    Arrange(findings.kept);
    if (findings.left_out > 0) {
      findings.kept.push_back(
          {.description = absl::StrCat(findings.left_out, " more are left out")});
    }
    for (const Finding& finding : findings.kept) {
      v1::Violation violation = MakeViolation(finding.field, finding.description);
      violation.set_line(finding.place.line);
      violation.set_column(finding.place.column);
      out.Add(std::move(violation));
    }
  };
  write(violations_, *response.mutable_violations());
  write(warnings_, *response.mutable_warnings());
}

}  // namespace slipway::validator

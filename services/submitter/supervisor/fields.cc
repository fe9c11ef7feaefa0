#include "services/submitter/supervisor/fields.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace slipway::submitter {

Fields& Fields::Add(absl::string_view name, const absl::AlphaNum& value) {
  absl::StrAppend(&bytes_, name, "=", value.Piece().substr(0, value.Piece().find('\0')));
  bytes_.push_back('\0');
  return *this;
}

Fields& Fields::AddAll(absl::string_view name, const std::vector<std::string>& values) {
  for (const std::string& value : values) Add(name, value);
  return *this;
}

std::vector<std::string> Fields::All(absl::string_view name) const {
  std::vector<std::string> values;
  const absl::string_view whole = absl::string_view(bytes_).substr(0, bytes_.rfind('\0') + 1);
  for (absl::string_view field : absl::StrSplit(whole, '\0')) {
    if (absl::ConsumePrefix(&field, name) && absl::ConsumePrefix(&field, "=")) {
      values.emplace_back(field);
    }
  }
  return values;
}

std::string Fields::Text(absl::string_view name) const {
  const std::vector<std::string> values = All(name);
  return values.empty() ? "" : values.front();
}

std::string Fields::Last(absl::string_view name) const {
  const std::vector<std::string> values = All(name);
  return values.empty() ? "" : values.back();
}

int64_t Fields::Number(absl::string_view name) const {
  int64_t number = 0;
  return absl::SimpleAtoi(Text(name), &number) ? number : 0;
}

}  // namespace slipway::submitter

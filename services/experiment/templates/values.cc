#include "services/experiment/templates/values.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway::experiment {
namespace {

// The most that Linux passes to a program as one argument or variable.
constexpr size_t kMaxValueBytes = (128 << 10) - 1;

absl::Status Refuse(const std::string& value, absl::string_view advice) {
  return absl::InvalidArgumentError(absl::StrCat("is ", Quoted(value), "; write ", advice));
}

std::string Figure(double number) { return absl::StrFormat("%.15g", number); }

std::string Range(const v1::Parameter& parameter) {
  if (parameter.has_min() && parameter.has_max()) {
    return absl::StrCat(" from ", Figure(parameter.min()), " to ", Figure(parameter.max()));
  }
  if (parameter.has_min()) return absl::StrCat(" of ", Figure(parameter.min()), " or more");
  return parameter.has_max() ? absl::StrCat(" of ", Figure(parameter.max()), " or less") : "";
}

absl::StatusOr<std::string> ReadNumber(const v1::Parameter& parameter, const std::string& value) {
  const std::string text(absl::StripAsciiWhitespace(value));
  const bool is_integer = parameter.type() == kInteger;
  int64_t integer = 0;
  double number = 0;
  const bool is_read = text.find_first_not_of("0123456789+-.eE") == std::string::npos &&
                       absl::SimpleAtod(text, &number) && std::isfinite(number) &&
                       (!is_integer || absl::SimpleAtoi(text, &integer));
  if (!is_read || (parameter.has_min() && number < parameter.min()) ||
      (parameter.has_max() && number > parameter.max())) {
    return Refuse(value, (is_integer ? "a whole number" : "a number") + Range(parameter));
  }
  // A shell would take "010" for octal.
  return is_integer ? absl::StrCat(integer) : text;
}

absl::StatusOr<std::string> ReadChoice(const v1::Parameter& parameter, const std::string& value) {
  if (std::ranges::count(parameter.choices(), value, &v1::Choice::value) > 0) return value;
  const auto word = [](std::string* out, const v1::Choice& choice) { *out += choice.value(); };
  return Refuse(value, "one of: " + Abridge(absl::StrJoin(parameter.choices(), ", ", word), 300));
}

absl::StatusOr<std::string> ReadPreset(const std::string& value, const v1::Target& target) {
  std::vector<std::string> names;
  for (const v1::ResourcePreset& preset : target.presets()) {
    if (preset.name() == absl::StripAsciiWhitespace(value)) return preset.resources();
    names.push_back(preset.name());
  }
  if (absl::StrContains(value, '=')) return value;
  constexpr char kLiteral[] = "resources such as cpu=2,memory=4Gi";
  if (names.empty()) {
    return Refuse(value,
                  absl::StrCat(kLiteral, ", as target \"", target.name(), "\" has no presets"));
  }
  return Refuse(value, absl::StrCat(kLiteral, ", or a preset of target \"", target.name(),
                                    "\": ", absl::StrJoin(names, ", ")));
}

}  // namespace

bool EmptyIsUnset(const v1::Parameter& parameter) {
  return parameter.type() == kInteger || parameter.type() == kNumber || parameter.type() == kChoice;
}

absl::StatusOr<std::string> ReadValue(const v1::Parameter& parameter, const std::string& value,
                                      const v1::Target& target) {
  if (value.size() > kMaxValueBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("has ", value.size(), " bytes; the limit is ", kMaxValueBytes));
  }
  if (absl::StrContains(value, '\0')) {
    return absl::InvalidArgumentError("holds a NUL character, which no job can be given");
  }
  if (value.empty()) return value;
  if (parameter.type() == kChoice) return ReadChoice(parameter, value);
  if (parameter.type() == kPreset) return ReadPreset(value, target);
  if (parameter.type() == kInteger || parameter.type() == kNumber) {
    return ReadNumber(parameter, value);
  }
  return value;
}

std::string StandIn(const v1::Parameter& parameter) {
  if (parameter.type() == kPreset) return "";
  if (!parameter.default_().empty()) return parameter.default_();
  if (!parameter.choices().empty()) return parameter.choices(0).value();
  return Figure(parameter.has_min() ? std::max(1.0, std::ceil(parameter.min())) : 1);
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(Abridge(text, 80)), "\"");
}

}  // namespace slipway::experiment

#pragma once

#include <initializer_list>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

// Structured log lines on standard error. The message is a constant; what varies goes in fields:
//
//   log::Info("attempt started", {{"experiment", id}, {"attempt", 2}});
namespace slipway::log {

struct Field {
  template <typename Value>
  Field(absl::string_view key, const Value& value) : key(key), value(absl::StrCat(value)) {}
  Field(absl::string_view key, const absl::Status& status) : key(key), value(status.message()) {}

  absl::string_view key;
  std::string value;
};

using Fields = std::initializer_list<Field>;

// `level` is debug, info, warning or error. `format` is json, text, or auto: text on a terminal.
// Call it before any thread starts.
absl::Status Configure(absl::string_view level, absl::string_view format);

void Debug(absl::string_view message, Fields fields = {});
void Info(absl::string_view message, Fields fields = {});
void Warning(absl::string_view message, Fields fields = {});
void Error(absl::string_view message, Fields fields = {});

}  // namespace slipway::log

#include "common/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "common/base/audit_log.h"

namespace slipway::log {
namespace {

bool as_json = false;

spdlog::logger& Logger() {
  static auto* logger =
      new spdlog::logger("slipway", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return *logger;
}

// It shares the other's sink, and so its pattern.
spdlog::logger& AuditLogger() {
  static auto* logger = new spdlog::logger("audit", Logger().sinks().front());
  return *logger;
}

std::string Quote(absl::string_view text) {
  const auto is_plain = [](char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) return absl::StrCat("\"", text, "\"");
  return nlohmann::json(std::string(text))
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Write(spdlog::level::level_enum level, absl::string_view message, Fields fields,
           spdlog::logger& logger = Logger()) {
  if (!logger.should_log(level)) return;
  std::string line = as_json ? Quote(message) : std::string(message);
  for (const Field& field : fields) {
    if (as_json) {
      absl::StrAppend(&line, ",\"", field.key, "\":", Quote(field.value));
    } else {
      absl::StrAppend(&line, " ", field.key, "=", Quote(field.value));
    }
  }
  logger.log(level, spdlog::string_view_t(line));
}

}  // namespace

absl::Status Configure(absl::string_view level, absl::string_view format) {
  if (level != "debug" && level != "info" && level != "warning" && level != "error") {
    return absl::InvalidArgumentError(absl::StrCat(
        "--log-level: \"", level, "\" is not a level; write debug, info, warning or error"));
  }
  if (format != "auto" && format != "json" && format != "text") {
    return absl::InvalidArgumentError(
        absl::StrCat("--log-format: \"", format, "\" is not a format; write auto, json or text"));
  }
  as_json = format == "json" || (format == "auto" && isatty(STDERR_FILENO) == 0);
  Logger().set_level(spdlog::level::from_str(std::string(level)));
  Logger().set_pattern(as_json ? R"({"time":"%Y-%m-%dT%T.%fZ","level":"%l","message":%v})"
                               : "%Y-%m-%dT%T.%eZ %-7l %v",
                       spdlog::pattern_time_type::utc);
  return absl::OkStatus();
}

void Debug(absl::string_view message, Fields fields) {
  Write(spdlog::level::debug, message, fields);
}

void Info(absl::string_view message, Fields fields) { Write(spdlog::level::info, message, fields); }

void Warning(absl::string_view message, Fields fields) {
  Write(spdlog::level::warn, message, fields);
}

void Error(absl::string_view message, Fields fields) { Write(spdlog::level::err, message, fields); }

void Audit(Fields fields) { Write(spdlog::level::info, "audit", fields, AuditLogger()); }

}  // namespace slipway::log

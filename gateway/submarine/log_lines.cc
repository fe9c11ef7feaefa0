#include "gateway/submarine/log_lines.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "common/spec/log_gaps.h"
#include "gateway/json/printer.h"

namespace slipway::gateway::submarine {

void LogLines::Append(const v1::StreamLogsResponse& response, std::string& json) {
  if (response.dropped_bytes() > 0) {
    Finish(json);
    Open(json);
    absl::StrAppend(&json, "[slipway: ", DescribeGap(response), "]");
    Finish(json);
  }
  for (const v1::LogLine& line : response.lines()) {
    if (!open_ && line.text().empty()) {
      if (!line.partial()) ++empty_lines_held_;
      continue;
    }
    if (!open_) Open(json);
    AppendEscaped(line.text(), json);
    if (!line.partial()) Finish(json);
  }
}

void LogLines::Finish(std::string& json) {
  if (std::exchange(open_, false)) json += '"';
}

void LogLines::Open(std::string& json) {
  if (std::exchange(any_written_, true)) json += ',';
  for (; empty_lines_held_ > 0; --empty_lines_held_) json += "\"\",";
  json += '"';
  open_ = true;
}

}  // namespace slipway::gateway::submarine

#include "tools/cli/output/log_printer.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/proto_time.h"
#include "common/spec/log_gaps.h"
#include "common/spec/names.h"

namespace slipway::cli {

void LogPrinter::Print(const v1::StreamLogsResponse& response) {
  const std::string replica = ReplicaName(response.role(), response.index());
  if (response.dropped_bytes() > 0) {
    console_.Note(absl::StrCat(replica, ": ", DescribeGap(response)));
  }
  const std::string& prefix = Prefix(replica);
  // A progress bar goes back to the start of its line, where it would overwrite the prefix.
  const bool repeat_prefix = !prefix.empty() && console_.IsTerminal(options_.stream);
  bool& mid_line = mid_line_[{response.attempt(), replica}];
  const bool began_mid_line = mid_line;
  if (absl::string_view output = response.output(); !output.empty()) {
    mid_line = output.back() != '\n';
    if (prefix.empty()) return console_.PrintPiece(options_.stream, prefix, began_mid_line, output);
    absl::ConsumeSuffix(&output, "\n");
    std::string text = absl::StrReplaceAll(
        output, {{"\n", "\n" + prefix}, {"\r", repeat_prefix ? "\r" + prefix : "\r"}});
    if (!mid_line) text += '\n';
    return console_.PrintPiece(options_.stream, prefix, began_mid_line, text);
  }
  std::string text;
  for (const v1::LogLine& line : response.lines()) {
    if (!mid_line && !text.empty()) text += prefix;
    if (!mid_line && options_.timestamps) {
      text +=
          absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ ", FromProto(line.time()), absl::UTCTimeZone());
    }
    const std::string& bytes = line.raw().empty() ? line.text() : line.raw();
    text += repeat_prefix ? absl::StrReplaceAll(bytes, {{"\r", "\r" + prefix}}) : bytes;
    mid_line = line.partial();
    if (!mid_line) text += '\n';
  }
  console_.PrintPiece(options_.stream, prefix, began_mid_line, text);
}

const std::string& LogPrinter::Prefix(const std::string& replica) {
  constexpr std::array kColours = {Style::kCyan, Style::kMagenta, Style::kBlue, Style::kYellow,
                                   Style::kGreen};
  const auto [entry, is_new] = prefixes_.try_emplace(replica);
  if (is_new && options_.name_replicas) {
    const std::string name =
        absl::StrCat("[", options_.label, options_.label.empty() ? "" : " ", replica, "]");
    const Style colour = kColours[(prefixes_.size() - 1) % kColours.size()];
    entry->second = console_.painter(options_.stream)(colour, Printable(name)) + " ";
  }
  return entry->second;
}

}  // namespace slipway::cli

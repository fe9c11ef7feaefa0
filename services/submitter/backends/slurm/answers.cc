#include "services/submitter/backends/slurm/answers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace slipway::submitter::slurm {
namespace {

using Columns = std::vector<absl::string_view>;

constexpr absl::string_view kFinalStates[] = {"BOOT_FAIL",     "CANCELLED", "COMPLETED",
                                              "DEADLINE",      "FAILED",    "NODE_FAIL",
                                              "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};

// In lower case.
constexpr absl::string_view kTransientErrors[] = {"backup controller in standby",
                                                  "connection refused",
                                                  "connection reset",
                                                  "communication",
                                                  "maxsubmit",
                                                  "grpsubmit",
                                                  "munge",
                                                  "no route to host",
                                                  "partition not available",
                                                  "protocol authentication error",
                                                  "rate limit",
                                                  "temporarily",
                                                  "timed out",
                                                  "try again",
                                                  "unable to contact",
                                                  "unable to create job record",
                                                  "unable to establish control machine",
                                                  "unexpected message received",
                                                  "zero bytes were transmitted"};

bool IsNumber(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// The rows with so many columns, the last of which is a name that ends in `suffix`.
std::vector<Columns> RowsOf(absl::string_view text, int count, absl::string_view suffix) {
  std::vector<Columns> rows;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    Columns columns = absl::StrSplit(line, absl::MaxSplits('|', count - 1));
    for (absl::string_view& column : columns) column = absl::StripAsciiWhitespace(column);
    if (std::ssize(columns) == count && absl::EndsWith(columns.back(), suffix)) {
      rows.push_back(std::move(columns));
    }
  }
  return rows;
}

// The state of a heterogeneous job is that of the component for which this is highest. When one
// ends, Slurm cancels the others.
int Significance(const SlurmJob& component) {
  if (component.IsPending()) return component.reason == "None" ? 4 : 5;
  if (!component.HasEnded()) return component.state == "RUNNING" ? 3 : 4;
  if (component.state == "COMPLETED" || component.state == "FAILED") return 0;
  return component.state == "CANCELLED" ? 1 : 2;
}

// "[DAYS-][HOURS:]MINUTES:SECONDS". Infinite for any other word.
absl::Duration ParseTimeLimit(absl::string_view text) {
  const Columns parts = absl::StrSplit(text, absl::ByAnyChar("-:"));
  constexpr int64_t kSecondsIn[] = {1, 60, 3600, 86400};
  if (parts.size() < 2 || parts.size() > std::size(kSecondsIn)) return absl::InfiniteDuration();
  absl::Duration limit;
  for (size_t place = 0; place < parts.size(); ++place) {
    int count = 0;
    if (!absl::SimpleAtoi(parts[parts.size() - 1 - place], &count)) return absl::InfiniteDuration();
    limit += absl::Seconds(count * kSecondsIn[place]);
  }
  return limit;
}

}  // namespace

bool SlurmJob::HasEnded() const { return std::ranges::count(kFinalStates, state) > 0; }

bool SlurmJob::IsPending() const {
  return state == "PENDING" || absl::StartsWith(state, "REQUEUE") || state == "SPECIAL_EXIT" ||
         state == "RESV_DEL_HOLD";
}

bool SlurmJob::IsSuspended() const { return state == "SUSPENDED" || state == "STOPPED"; }

std::map<std::string, SlurmJob> ParseQueue(absl::string_view text, absl::string_view suffix) {
  std::map<std::string, SlurmJob> jobs;
  for (const Columns& row : RowsOf(text, 8, suffix)) {
    SlurmJob job{.id = std::string(IsNumber(row[1]) && row[1] != "0" ? row[1] : row[0]),
                 .name = std::string(row[7]),
                 .state = ToUtf8(row[2]),
                 .reason = ToUtf8(row[6]),
                 .is_preempted = IsNumber(row[4])};
    if (!IsNumber(job.id) || !absl::SimpleAtoi(row[5], &job.restarts)) continue;
    if (int64_t seconds = 0; job.IsPending() && absl::SimpleAtoi(row[3], &seconds)) {
      job.start_time = absl::FromUnixSeconds(seconds);
    }
    SlurmJob& whole = jobs.try_emplace(job.id, job).first->second;
    job.is_preempted = whole.is_preempted |= job.is_preempted;
    job.restarts = whole.restarts = std::max(job.restarts, whole.restarts);
    if (Significance(job) > Significance(whole)) whole = job;
  }
  return jobs;
}

std::map<std::string, SlurmJob> ParseAccounting(absl::string_view text, absl::string_view suffix) {
  std::map<std::string, SlurmJob> jobs;
  for (const Columns& row : RowsOf(text, 3, suffix)) {
    // As in "CANCELLED by 1000".
    const SlurmJob job{.id = std::string(row[0]),
                       .name = std::string(row[2]),
                       .state = ToUtf8(row[1].substr(0, row[1].find(' ')))};
    // The accounts may lag, and the controller has already forgotten the job.
    if (job.HasEnded()) jobs[job.id] = job;
  }
  return jobs;
}

std::map<std::string, absl::Duration> ParsePartitions(absl::string_view text) {
  std::map<std::string, absl::Duration> limits;
  for (Columns& row : RowsOf(text, 2, "")) {
    if (absl::ConsumeSuffix(&row.front(), "*")) limits[""] = ParseTimeLimit(row[1]);
    limits[std::string(row[0])] = ParseTimeLimit(row[1]);
  }
  return limits;
}

std::string ParseJobId(absl::string_view text) {
  std::string id;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line.substr(0, line.find(';')));
    if (IsNumber(line)) id = std::string(line);
  }
  return id;
}

bool IsTransientError(absl::string_view text) {
  const std::string lower = absl::AsciiStrToLower(text);
  return std::ranges::any_of(kTransientErrors, [&lower](absl::string_view phrase) {
    return absl::StrContains(lower, phrase);
  });
}

std::string LastLines(absl::string_view text) {
  constexpr size_t kMostLines = 4;
  Columns lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  lines.erase(lines.begin(), lines.end() - static_cast<int>(std::min(lines.size(), kMostLines)));
  for (absl::string_view& line : lines) {
    constexpr absl::string_view kMark = ": error: ";
    if (const size_t at = line.find(kMark); at < line.find(' ')) {
      line.remove_prefix(at + kMark.size());
    }
    line = absl::StripAsciiWhitespace(line);
  }
  return Abridge(absl::StrJoin(lines, "; "), 600);
}

}  // namespace slipway::submitter::slurm

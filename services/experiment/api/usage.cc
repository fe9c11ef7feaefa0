#include "services/experiment/api/usage.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/rpc/trace.h"
#include "common/spec/amounts.h"
#include "common/spec/resources.h"
#include "common/spec/violations.h"
#include "services/experiment/api/csv.h"
#include "services/experiment/model/experiment_view.h"

namespace slipway::experiment {
namespace {

constexpr absl::string_view kLabelPrefix = "labels.";
constexpr size_t kMostUsageKeys = 8;
constexpr size_t kMostUsageRows = 20'000;
constexpr double kSecondsInHour = 3600;

struct UsageSum {
  Amounts seconds;
  int64_t attempts = 0;
};
using UsageSums = std::map<std::vector<std::string>, UsageSum>;

absl::StatusOr<std::vector<std::string>> KeysOf(const v1::GetUsageRequest& request) {
  std::vector<std::string> keys;
  for (const std::string& item : request.group_by()) {
    for (absl::string_view key : absl::StrSplit(item, ',', absl::SkipWhitespace())) {
      key = absl::StripAsciiWhitespace(key);
      const bool is_label = absl::StartsWith(key, kLabelPrefix) && key.size() > kLabelPrefix.size();
      if (!is_label && key != "namespace" && key != "owner" && key != "target") {
        return BadRequest(
            "groupBy", absl::StrCat(Quote(key), " is not known; ",
                                    Suggest(key, {"namespace", "owner", "target", "labels.KEY"})));
      }
      if (std::ranges::count(keys, key) == 0) keys.emplace_back(key);
      if (keys.size() > kMostUsageKeys) {
        return BadRequest("groupBy", absl::StrCat("has more than ", kMostUsageKeys, " keys"));
      }
    }
  }
  if (keys.empty()) keys.emplace_back("namespace");
  return keys;
}

std::string ValueOf(const UsageEntry& entry, const std::string& key) {
  if (key == "namespace") return entry.name_space();
  if (key == "owner") return entry.owner();
  if (key == "target") return entry.target();
  const auto label = entry.labels().find(key.substr(kLabelPrefix.size()));
  return label == entry.labels().end() ? "" : label->second;
}

absl::Status TooManyGroups() {
  return BadRequest("groupBy",
                    "gives too many groups for one answer; use fewer keys, one namespace or a "
                    "shorter period");
}

std::string ToCsv(const std::vector<std::string>& keys, const UsageSums& sums) {
  std::set<std::string> resources = {kCpu, kMemory, kGpu};
  for (const auto& [group, sum] : sums) {
    for (const auto& [name, seconds] : sum.seconds) resources.insert(name);
  }
  std::string csv;
  for (const std::string& key : keys) absl::StrAppend(&csv, CsvText(key), ",");
  csv += "attempts";
  for (const std::string& name : resources) {
    absl::StrAppend(&csv, ",", CsvText(name + (name == kMemory ? " GiB-hours" : " hours")));
  }
  csv += "\r\n";
  for (const auto& [group, sum] : sums) {
    if (std::ssize(csv) > kMaxShownBytes) break;
    for (const std::string& value : group) absl::StrAppend(&csv, CsvText(value), ",");
    absl::StrAppend(&csv, sum.attempts);
    for (const std::string& name : resources) {
      const double hours = InWholeUnits(name, sum.seconds[name]) / kSecondsInHour;
      absl::StrAppendFormat(&csv, ",%.6f", name == kMemory ? hours / (1 << 30) : hours);
    }
    csv += "\r\n";
  }
  return csv;
}

void AddRows(const std::vector<std::string>& keys, const UsageSums& sums, v1::Usage& usage) {
  for (const auto& [group, sum] : sums) {
    v1::UsageRow& row = *usage.add_rows();
    for (size_t index = 0; index < keys.size(); ++index) {
      (*row.mutable_group())[keys[index]] = group[index];
    }
    for (const auto& [name, seconds] : sum.seconds) {
      (*row.mutable_resource_seconds())[name] = InWholeUnits(name, seconds);
      (*row.mutable_resource_hours())[name] = InWholeUnits(name, seconds) / kSecondsInHour;
    }
    row.set_attempts(sum.attempts);
  }
}

}  // namespace

absl::StatusOr<v1::Usage> UsageReports::Get(const Caller& caller,
                                            const v1::GetUsageRequest& request) {
  RETURN_IF_ERROR(caller.Confine(request.namespace_()).status());
  ASSIGN_OR_RETURN(const std::vector<std::string> keys, KeysOf(request));
  const absl::Time now = absl::Now();
  const absl::Time asked_end = request.has_end_time() ? FromProto(request.end_time()) : now;
  if (request.has_end_time() && asked_end < FromProto(request.start_time())) {
    return BadRequest("endTime", "is before startTime");
  }
  const absl::Time end = std::clamp(asked_end, absl::UnixEpoch(), now);
  const absl::Time start = std::clamp(FromProto(request.start_time()), absl::UnixEpoch(), end);

  UsageSums sums;
  const auto add = [&](const UsageEntry& entry, absl::Duration time) -> absl::Status {
    if (absl::Now() > Trace::Current().deadline) {
      return absl::DeadlineExceededError("the call ran out of time; ask for a shorter period");
    }
    const bool is_asked =
        request.namespace_().empty() || request.namespace_() == entry.name_space();
    if (!is_asked || !caller.MaySee(entry.name_space())) return absl::OkStatus();
    std::vector<std::string> group;
    group.reserve(keys.size());
    for (const std::string& key : keys) group.push_back(ValueOf(entry, key));
    UsageSum& sum = sums[std::move(group)];
    sum.seconds.Add(Amounts::Of(entry.resources()), absl::ToDoubleSeconds(time));
    ++sum.attempts;
    return sums.size() > kMostUsageRows ? TooManyGroups() : absl::OkStatus();
  };
  if (start < end) RETURN_IF_ERROR(store_.ScanUsage(start, end, add));

  v1::Usage usage;
  if (request.has_start_time()) *usage.mutable_start_time() = ToProto(start);
  *usage.mutable_end_time() = ToProto(end);
  usage.mutable_group_by()->Add(keys.begin(), keys.end());
  if (request.csv()) {
    usage.set_csv(ToCsv(keys, sums));
  } else {
    AddRows(keys, sums, usage);
  }
  if (static_cast<int64_t>(usage.ByteSizeLong()) > kMaxShownBytes) return TooManyGroups();
  return usage;
}

}  // namespace slipway::experiment

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "tools/cli/output/queues.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

// A date or time in the user's zone, a time with its own, or a time ago.
absl::StatusOr<google::protobuf::Timestamp> ParseMoment(const char* flag, const std::string& text) {
  constexpr absl::Time kEndOfYear9999 = absl::FromUnixSeconds(253'402'300'799);
  std::optional<absl::Time> moment;
  absl::string_view days = text;
  if (int count = 0;
      absl::ConsumeSuffix(&days, "d") && absl::SimpleAtoi(days, &count) && count >= 0) {
    moment = absl::Now() - absl::Hours(24) * count;
  } else if (absl::Duration ago; absl::ParseDuration(text, &ago) && ago >= absl::ZeroDuration()) {
    moment = absl::Now() - ago;
  }
  for (const char* format : {absl::RFC3339_full, "%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M",
                             "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%E4Y-%m-%d", "%E4Y-%m"}) {
    absl::Time time;
    if (!moment && absl::ParseTime(format, text, absl::LocalTimeZone(), &time, nullptr))
      moment = time;
  }
  if (moment) return ToProto(std::clamp(*moment, absl::UnixEpoch(), kEndOfYear9999));
  return absl::InvalidArgumentError(
      absl::StrCat(flag, ": \"", text,
                   "\" is no time; write such as 2030-01-31, 2030-01-31T12:00:00Z, 30d or 12h"));
}

class UsageCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back({"--by", &keys_,
                         "namespace (the default), owner, target or labels.KEY; may be repeated",
                         "KEY"});
    arguments.push_back(
        {"--since", &since_, "The period's start: a date, a time, or so long ago as 30d", "TIME"});
    arguments.push_back({"--until", &until_, "Its end, which is not in it; default: now", "TIME"});
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
    arguments.push_back({"--csv", &csv_, "Print CSV"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (csv_ && session.format() != Format::kText) {
      return absl::InvalidArgumentError("give either --csv or -o");
    }
    if (!since_.empty()) {
      ASSIGN_OR_RETURN(*request_.mutable_start_time(), ParseMoment("--since", since_));
    }
    if (!until_.empty()) {
      ASSIGN_OR_RETURN(*request_.mutable_end_time(), ParseMoment("--until", until_));
    }
    request_.mutable_group_by()->Add(keys_.begin(), keys_.end());
    request_.set_csv(csv_);
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::Usage usage, client->Send(request_));
    session.Print(usage, csv_ ? usage.csv() : DescribeUsage(usage, session.view()));
    if (!csv_ && usage.rows().empty() && session.format() == Format::kText) {
      session.console().Note("No job held anything in that period.");
    }
    return ExitCode::kSuccess;
  }

 private:
  v1::GetUsageRequest request_;
  std::vector<std::string> keys_;
  std::string since_;
  std::string until_;
  bool csv_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeUsage() { return std::make_unique<UsageCommand>(); }

}  // namespace slipway::cli

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "tools/cli/paging.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

constexpr int kDefaultLimit = 50;

class ListCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(OnlyNamespaceArgument(*request_.mutable_namespace_()));
    arguments.push_back({"--phase", &phase_, "Only this phase, such as running", "PHASE"});
    arguments.push_back({"--tag", request_.mutable_tag(), "Only experiments with this tag", "TAG"});
    arguments.push_back({"--name", request_.mutable_name(), "Only this name", "NAME"});
    arguments.push_back({"--owner", request_.mutable_owner(), "Only this owner", "USER"});
    arguments.push_back(FilterArgument(*request_.mutable_filter()));
    arguments.push_back({"--order-by", request_.mutable_order_by(),
                         "createTime, endTime, name or metrics.NAME, and then desc to descend",
                         "ORDER"});
    arguments.push_back(
        {"--metric", &metrics_, "Show the last value of this; may be repeated", "NAME"});
    arguments.push_back({"--limit", &limit_, "The most to show; default: 50", "N"});
    arguments.push_back({"-a,--all", &all_, "Show them all"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    ASSIGN_OR_RETURN(const v1::Phase phase, ParsePhase(phase_));
    request_.set_phase(phase);
    if (limit_ == 0 || (limit_ && all_)) {
      return absl::InvalidArgumentError("give either a --limit from 1, or --all");
    }
    if (absl::string_view key = absl::StripAsciiWhitespace(request_.order_by());
        absl::ConsumePrefix(&key, "metrics.")) {
      if (!absl::ConsumeSuffix(&key, " desc")) absl::ConsumeSuffix(&key, " asc");
      key = absl::StripAsciiWhitespace(key);
      if (std::ranges::count(metrics_, key) == 0) metrics_.emplace_back(key);
    }
    request_.mutable_metrics()->Add(metrics_.begin(), metrics_.end());
    const int limit = all_ ? std::numeric_limits<int>::max() : limit_.value_or(kDefaultLimit);
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    ASSIGN_OR_RETURN(const v1::ListExperimentsResponse list, ListUpTo(request_, limit, *client));
    session.Print(list, DescribeList(list, metrics_, session.view()));
    if (list.experiments().empty() && session.format() == Format::kText) {
      session.console().Note("No experiments.");
    }
    if (!list.next_page_token().empty() && !limit_) {
      session.console().Note(absl::StrCat("These are the ",
                                          request_.order_by().empty() ? "newest " : "first ", limit,
                                          "; --all shows the rest."));
    }
    return ExitCode::kSuccess;
  }

 private:
  v1::ListExperimentsRequest request_;
  std::string phase_;
  std::vector<std::string> metrics_;
  std::optional<int> limit_;
  bool all_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeList() { return std::make_unique<ListCommand>(); }

}  // namespace slipway::cli

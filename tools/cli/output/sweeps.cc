#include "tools/cli/output/sweeps.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/proto_time.h"
#include "common/spec/names.h"
#include "common/spec/trials.h"
#include "tools/cli/output/table.h"

namespace slipway::cli {
namespace {

int EndedTrials(const v1::SweepStatus& status) {
  return status.succeeded() + status.stopped() + status.failed() + status.cancelled();
}

std::map<std::string, std::string> ParametersOf(const v1::Trial& trial) {
  return {trial.parameters().begin(), trial.parameters().end()};
}

std::string ValueOf(const v1::Trial& trial) {
  return trial.has_value() ? absl::StrCat(trial.value()) : "";
}

std::string ResultOf(const v1::Sweep& sweep, const v1::Trial& trial) {
  std::string text = absl::StrJoin(ParametersOf(trial), " ", absl::PairFormatter("="));
  if (trial.has_value()) absl::StrAppend(&text, ", ", sweep.goal().metric(), " ", ValueOf(trial));
  return text;
}

Style StyleOfTrial(v1::TrialState state) {
  if (state == v1::TRIAL_STATE_SUCCEEDED) return Style::kGreen;
  if (state == v1::TRIAL_STATE_FAILED) return Style::kRed;
  if (state == v1::TRIAL_STATE_RUNNING) return Style::kCyan;
  return state == v1::TRIAL_STATE_PENDING ? Style::kYellow : Style::kPlain;
}

// Those that have succeeded, those that have not ended, and the rest; each by value.
std::vector<const v1::Trial*> Ranked(const v1::Sweep& sweep, const Trials& trials) {
  const double sign = sweep.goal().direction() == "maximize" ? -1 : 1;
  std::vector<const v1::Trial*> ranked(trials.pointer_begin(), trials.pointer_end());
  if (!sweep.has_goal()) return ranked;
  std::ranges::stable_sort(ranked, {}, [sign](const v1::Trial* trial) {
    const bool counts = trial->has_value() && std::isfinite(trial->value());
    return std::tuple(trial->state() != v1::TRIAL_STATE_SUCCEEDED, TrialHasEnded(*trial), !counts,
                      counts ? sign * trial->value() : 0);
  });
  return ranked;
}

}  // namespace

std::string SweepStanding(const v1::Sweep& sweep) {
  const v1::SweepStatus& status = sweep.status();
  return absl::StrCat(EndedTrials(status), " of ", status.total(), " trials have ended",
                      status.message().empty() ? "" : "; ", status.message());
}

std::string DescribeTrial(const v1::Sweep& sweep, const v1::Trial& trial) {
  return absl::StrCat("trial ", trial.number(), " (", trial.experiment_id(), ") ",
                      TrialStateWord(trial.state()), ": ", ResultOf(sweep, trial),
                      trial.message().empty() ? "" : "; ", trial.message());
}

std::string DescribeTrials(const v1::Sweep& sweep, const Trials& trials, size_t rows,
                           const View& view) {
  if (trials.empty()) return "";
  std::vector<std::string> headings = {"TRIAL", "ID"};
  for (const auto& [name, unused] : ParametersOf(trials[0])) headings.push_back(name);
  headings.insert(headings.end(), {sweep.goal().metric(), "STEP", "STATE", "MESSAGE"});
  Table table(headings);
  const size_t ended = std::ranges::count_if(trials, TrialHasEnded);
  size_t unended_rows = std::min(trials.size() - ended, rows - std::min(ended, rows / 2));
  size_t ended_rows = rows - unended_rows;
  for (const v1::Trial* trial : Ranked(sweep, trials)) {
    size_t& left = TrialHasEnded(*trial) ? ended_rows : unended_rows;
    if (left == 0) continue;
    --left;
    const bool is_best = trial->number() == sweep.status().best().number();
    const Style style = is_best ? Style::kBold : Style::kPlain;
    std::vector<Cell> row = {{absl::StrCat(trial->number()), style},
                             {trial->experiment_id(), style}};
    for (const auto& [name, value] : ParametersOf(*trial)) row.emplace_back(value, style);
    row.emplace_back(ValueOf(*trial), style);
    row.emplace_back(trial->has_step() ? absl::StrFormat("%.15g", trial->step()) : "");
    row.emplace_back(TrialStateWord(trial->state()), StyleOfTrial(trial->state()));
    row.emplace_back(trial->message());
    table.Add(std::move(row));
  }
  return table.Render(view.paint, view.width);
}

std::string DescribeSweep(const v1::Sweep& sweep, const Trials& trials, const View& view) {
  const v1::SweepStatus& status = sweep.status();
  const std::string title = Printable(absl::StrCat(sweep.name(), " (", sweep.id(), ")"));
  std::string text = absl::StrCat(
      DescribeTrials(sweep, trials, trials.size(), view), trials.empty() ? "" : "\n",
      view.paint(Style::kBold, title), "  ",
      DescribePhase(status.phase(), v1::REASON_UNSPECIFIED,
                    IsTerminal(status.phase()) ? status.message() : SweepStanding(sweep),
                    view.paint),
      "\n");
  if (!status.has_best()) return text;
  const v1::Trial& best = status.best();
  return absl::StrCat(text, view.paint(Style::kBold, "Best:"),
                      Printable(absl::StrCat(" trial ", best.number(), " (", best.experiment_id(),
                                             "): ", ResultOf(sweep, best))),
                      "\n");
}

std::string DescribeSweeps(const v1::ListSweepsResponse& list, const View& view) {
  const bool show_namespaces = std::ranges::any_of(
      list.sweeps(), [](const v1::Sweep& sweep) { return sweep.namespace_() != "default"; });
  Table table({"ID", "NAME", "NAMESPACE", "PHASE", "ENDED", "AGE", "BEST"});
  for (const v1::Sweep& sweep : list.sweeps()) {
    const v1::SweepStatus& status = sweep.status();
    table.Add({{sweep.id()},
               {sweep.name()},
               {show_namespaces ? sweep.namespace_() : ""},
               {PhaseWord(status.phase()), StyleOf(status.phase())},
               {absl::StrCat(EndedTrials(status), "/", status.total())},
               {ShortDuration(view.now - FromProto(sweep.create_time()))},
               {status.has_best() ? ResultOf(sweep, status.best()) : ""}});
  }
  return table.Render(view.paint, view.width);
}

}  // namespace slipway::cli

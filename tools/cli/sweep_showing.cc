#include "tools/cli/sweep_showing.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "common/spec/trials.h"
#include "tools/cli/output/sweeps.h"
#include "tools/cli/paging.h"

namespace slipway::cli {
namespace {

// Reads again the trials from the first that had not ended, and tells of those that have since.
absl::Status RefreshTrials(const std::string& id, client::Client& client, Trials& trials,
                           const std::function<void(const v1::Trial&)>& on_end) {
  v1::ListTrialsRequest request;
  request.set_id(id);
  int index = static_cast<int>(std::ranges::find_if_not(trials, TrialHasEnded) - trials.begin());
  request.set_first_number(index + 1);
  return ForEachPage(request, client, [&](v1::ListTrialsResponse& page) {
    for (v1::Trial& trial : *page.mutable_trials()) {
      if (index == trials.size()) trials.Add();
      if (TrialHasEnded(trial) && !TrialHasEnded(trials[index])) on_end(trial);
      trials[index++] = std::move(trial);
    }
  });
}

void PrintWithTrials(const v1::Sweep& sweep, const v1::ListTrialsResponse& all, Session& session) {
  session.Print(sweep, DescribeSweep(sweep, all.trials(), session.view()), {.with_lists_of = &all});
}

}  // namespace

absl::Status PrintSweep(const v1::Sweep& sweep, Session& session, client::Client& client) {
  v1::ListTrialsResponse all;
  RETURN_IF_ERROR(RefreshTrials(sweep.id(), client, *all.mutable_trials(), [](const auto&) {}));
  PrintWithTrials(sweep, all, session);
  return absl::OkStatus();
}

absl::StatusOr<ExitCode> ShowSweep(const std::string& id, absl::Duration timeout, Session& session,
                                   client::Client& client) {
  constexpr absl::Duration kLeastPause = absl::Milliseconds(250);
  Console& console = session.console();
  const absl::Time start = absl::Now();
  v1::GetSweepRequest request;
  request.set_id(id);
  v1::ListTrialsResponse all;
  while (true) {
    const absl::Time asked = absl::Now();
    // Before the trials, so that those of a sweep that has ended are final.
    ASSIGN_OR_RETURN(const v1::Sweep sweep, client.Send(request));
    RETURN_IF_ERROR(RefreshTrials(id, client, *all.mutable_trials(), [&](const v1::Trial& trial) {
      if (!console.is_live()) console.Note(DescribeTrial(sweep, trial));
    }));
    const v1::SweepStatus& status = sweep.status();
    if (IsTerminal(status.phase())) {
      console.SetProgress("");
      PrintWithTrials(sweep, all, session);
      return status.phase() == v1::PHASE_SUCCEEDED ? ExitCode::kSuccess : ExitCode::kUnsuccessful;
    }
    const absl::Duration left = timeout - (absl::Now() - start);
    if (left <= absl::ZeroDuration()) {
      console.SetProgress("");
      console.Error(absl::StrCat("timed out; ", SweepStanding(sweep)));
      return ExitCode::kTimedOut;
    }
    if (console.is_live()) {
      console.SetPanel(
          DescribeTrials(sweep, all.trials(), console.panel_rows() - 1, session.view()));
      console.SetProgress(SweepStanding(sweep), start);
    }
    // A long list is read less often.
    absl::SleepFor(
        std::min(left, std::clamp(10 * (absl::Now() - asked), kLeastPause, absl::Seconds(5))));
  }
}

}  // namespace slipway::cli

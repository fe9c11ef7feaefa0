#include "tools/cli/showing.h"

#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/mutex.h"
#include "common/base/status_macros.h"
#include "common/spec/events.h"
#include "tools/cli/follow.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/output/log_printer.h"
#include "tools/cli/sweep_showing.h"

namespace slipway::cli {
namespace {

constexpr char kCancelling[] = "Cancelling. Press Ctrl-C again to stop waiting.";

// Shows the phases and output of experiments, side by side, until they have ended.
class ExperimentFollower {
 public:
  ExperimentFollower(const std::vector<v1::Experiment>& experiments, Session& session,
                     client::Client& client)
      : experiments_(experiments),
        session_(session),
        client_(client),
        // With -o, standard output is kept for the result.
        stream_(session.format() == Format::kText ? Stream::kOut : Stream::kError) {}

  // Returns the last event of each.
  std::vector<absl::StatusOr<v1::Event>> FollowAll() {
    std::vector<absl::StatusOr<v1::Event>> endings(experiments_.size());
    std::vector<std::jthread> followers;
    followers.reserve(experiments_.size());
    for (size_t index = 0; index < experiments_.size(); ++index) {
      followers.emplace_back([&, index] { endings[index] = FollowOne(experiments_[index]); });
    }
    followers.clear();
    session_.console().SetProgress("");
    return endings;
  }

 private:
  absl::StatusOr<v1::Event> FollowOne(const v1::Experiment& experiment) {
    const std::string label = Label(experiment);
    LogPrinter printer(session_.console(), {.stream = stream_, .label = label});
    v1::StreamLogsRequest logs;
    logs.set_id(experiment.id());
    logs.set_attempt(1);
    logs.set_plain(true);
    v1::Event shown;
    const auto on_event = [&](const v1::Event& event) {
      // A change of tags, or of one replica's state, is no news here.
      if (event.type() == v1::EVENT_TYPE_UPDATED && event.message() == shown.message()) return;
      shown = event;
      session_.console().Print(stream_, DescribeEvent(event, label, session_.view(stream_)));
      UpdateProgress(event);
    };
    const auto on_lines = [&printer](const v1::StreamLogsResponse& lines) { printer.Print(lines); };
    return Follow(logs, client_, session_.console().output_lost(), {on_event, on_lines});
  }

  // The shortest text that tells an experiment from the others.
  std::string Label(const v1::Experiment& experiment) const {
    if (experiments_.size() == 1) return "";
    const auto name = [](const v1::Experiment& of) { return of.spec().meta().name(); };
    const bool unique = std::ranges::count(experiments_, name(experiment), name) == 1;
    return unique ? name(experiment) : experiment.id();
  }

  void UpdateProgress(const v1::Event& event) {
    const MutexLock lock(mutex_);
    if (IsLastStep(event)) ++ended_;
    const std::string text = experiments_.size() == 1
                                 ? absl::StrCat(event.name(), " is ", PhaseWord(event.phase()),
                                                ", attempt ", event.attempt())
                                 : absl::StrCat(ended_, " of ", experiments_.size(), " ended");
    session_.console().SetProgress(text, start_);
  }

  const std::vector<v1::Experiment>& experiments_;
  Session& session_;
  client::Client& client_;
  const Stream stream_;
  const absl::Time start_ = absl::Now();
  Mutex mutex_;
  size_t ended_ ABSL_GUARDED_BY(mutex_) = 0;
};

void CancelAll(const std::vector<v1::Experiment>& experiments, client::Client& client,
               Console& console) {
  console.Note(kCancelling);
  // Newest first, so that a job in the queue does not start in the place of an older one.
  for (size_t left = experiments.size(); left > 0; --left) {
    const absl::Status status = client.Cancel(experiments[left - 1].id()).status();
    const bool had_ended = absl::IsFailedPrecondition(status) || absl::IsNotFound(status);
    if (!status.ok() && !had_ended) console.Error(status.message());
  }
}

absl::StatusOr<ExitCode> Conclude(const v1::Experiment& experiment,
                                  const absl::StatusOr<v1::Event>& ending, Session& session,
                                  client::Client& client) {
  if (!ending.ok()) {
    session.console().Note(
        absl::StrCat("No longer following ", Title(experiment), "; it is not cancelled."));
    return ending.status();
  }
  if (ending->type() == v1::EVENT_TYPE_DELETED) return ExitCode::kUnsuccessful;
  if (session.format() != Format::kText) {
    ASSIGN_OR_RETURN(const v1::Experiment ended, client.Get(experiment.id()));
    session.Print(ended, "");
  }
  if (ending->phase() == v1::PHASE_FAILED) {
    session.console().Note("For the details: slipway get " + experiment.id());
  }
  return ending->phase() == v1::PHASE_SUCCEEDED ? ExitCode::kSuccess : ExitCode::kUnsuccessful;
}

}  // namespace

absl::StatusOr<ExitCode> SubmitAndShow(
    const std::function<absl::StatusOr<std::vector<v1::Experiment>>()>& send, Session& session,
    client::Client& client) {
  // From before the submission, so that no Ctrl-C leaves a job running unseen.
  Interrupt interrupt;
  ASSIGN_OR_RETURN(const std::vector<v1::Experiment> experiments, send());
  for (const v1::Experiment& experiment : experiments) {
    session.console().Note("Submitted " + Title(experiment));
  }
  interrupt.OnRaised([&] { CancelAll(experiments, client, session.console()); });

  const auto endings = ExperimentFollower(experiments, session, client).FollowAll();
  ExitCode worst = ExitCode::kSuccess;
  for (size_t index = 0; index < experiments.size() && !interrupt.raised(); ++index) {
    ASSIGN_OR_RETURN(const ExitCode code,
                     Conclude(experiments[index], endings[index], session, client));
    worst = std::max(worst, code);
  }
  return interrupt.raised() ? ExitCode::kInterrupted : worst;
}

absl::StatusOr<ExitCode> SubmitAndShowSweep(const std::function<absl::StatusOr<v1::Sweep>()>& send,
                                            Session& session, client::Client& client) {
  Interrupt interrupt;
  ASSIGN_OR_RETURN(const v1::Sweep sweep, send());
  session.console().Note(absl::StrCat("Submitted the sweep ", sweep.name(), " (", sweep.id(), ")"));
  interrupt.OnRaised([&] {
    session.console().Note(kCancelling);
    v1::CancelSweepRequest request;
    request.set_id(sweep.id());
    const absl::Status status = client.Send(request).status();
    if (!status.ok() && !absl::IsFailedPrecondition(status))
      session.console().Error(status.message());
  });
  absl::StatusOr<ExitCode> code = ShowSweep(sweep.id(), absl::InfiniteDuration(), session, client);
  return interrupt.raised() ? ExitCode::kInterrupted : code;
}

}  // namespace slipway::cli

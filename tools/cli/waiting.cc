#include "tools/cli/waiting.h"

#include <condition_variable>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"

namespace slipway::cli {
namespace {

// Requests `alarm` after `timeout`, unless the thread is destroyed first.
std::jthread StartTimer(absl::Duration timeout, const std::stop_source& alarm) {
  if (timeout == absl::InfiniteDuration()) return {};
  return std::jthread([timeout, alarm](const std::stop_token& stop) mutable {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    // Longer waits would overflow the clock.
    const auto wait = absl::ToChronoMilliseconds(std::min(timeout, absl::Hours(24 * 365 * 100)));
    if (!std::condition_variable_any().wait_for(lock, stop, wait,
                                                [&] { return stop.stop_requested(); })) {
      alarm.request_stop();
    }
  });
}

}  // namespace

absl::StatusOr<ExitCode> WaitForAll(const std::vector<v1::Experiment>& experiments,
                                    absl::Duration timeout, Session& session,
                                    client::Client& client) {
  Console& console = session.console();
  const absl::Time start = absl::Now();
  const std::stop_source alarm;
  const std::jthread timer = StartTimer(timeout, alarm);
  ExitCode code = ExitCode::kSuccess;
  size_t ended = 0;
  for (const v1::Experiment& known : experiments) {
    absl::StatusOr<v1::Experiment> experiment = known;
    if (!IsTerminal(known.status().phase())) {
      const std::string count = experiments.size() == 1
                                    ? ""
                                    : absl::StrCat(ended, " of ", experiments.size(), " ended; ");
      std::string standing = DescribePhase(known.status().phase(), known.status().reason(),
                                           known.status().message(), {});
      v1::WatchExperimentsRequest request;
      request.set_experiment_id(known.id());
      const absl::Status status =
          client.Watch(request, alarm.get_token(), [&](const v1::Event& event) {
            standing = DescribePhase(event.phase(), event.reason(), event.message(), {});
            console.SetProgress(absl::StrCat(count, Title(known), " is ", standing), start);
          });
      console.SetProgress("");
      if (absl::IsCancelled(status) && alarm.stop_requested()) {
        console.Error(absl::StrCat("timed out; ", count, Title(known), " is ", standing));
        return ExitCode::kTimedOut;
      }
      experiment = status.ok() ? client.Get(known.id()) : status;
    }
    ++ended;
    if (absl::IsNotFound(experiment.status())) {
      console.Error(Title(known) + " was deleted");
      code = ExitCode::kUnsuccessful;
      continue;
    }
    RETURN_IF_ERROR(experiment.status());
    session.Print(*experiment, DescribeBriefly(*experiment, console.painter(Stream::kOut)));
    if (experiment->status().phase() != v1::PHASE_SUCCEEDED) code = ExitCode::kUnsuccessful;
  }
  return code;
}

}  // namespace slipway::cli

// Whole jobs that do nothing, and bare processes that do the same.

#include <sys/wait.h>

#include <cstdlib>

#include "absl/random/random.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

constexpr double kLatencyTargetMillis = 50;
constexpr double kRestartTargetMillis = 50;

// Before each job it idles for between `gap` and twice that, so no timer of the server's can fall
// in step with it.
Figures Latency(const Setup& setup, int count, absl::Duration gap, const std::string& key,
                const std::string& manner) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  absl::BitGen random;
  std::vector<double> samples;
  for (int number = 0; number < count; ++number) {
    absl::SleepFor(gap * absl::Uniform(random, 1.0, 2.0));
    const absl::Time start = absl::Now();
    RETURN_IF_ERROR(RunTrue(server->client()).status());
    samples.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
  }
  const std::string name = absl::StrCat("submit to Succeeded, ", manner, ", ");
  return {{{key + ".p50", absl::StrCat(name, "p50 of ", count), Percentile(samples, 0.5), "ms",
            kLatencyTargetMillis},
           {key + ".p99", absl::StrCat(name, "p99 of ", count), Percentile(samples, 0.99), "ms",
            kLatencyTargetMillis}}};
}

}  // namespace

Figures MeasureLatency(const Setup& setup) {
  return Latency(setup, setup.Samples(500), absl::ZeroDuration(), "latency", "back to back");
}

Figures MeasureLatencyAfterIdle(const Setup& setup) {
  return Latency(setup, setup.Samples(20), absl::Seconds(1), "idle-latency", "after 1-2 s idle");
}

Figures MeasureJobRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  const auto run = [&server](int) { return RunTrue(server->client()).status(); };
  ASSIGN_OR_RETURN(const double rate, Rate(setup.Samples(2000), run));
  return {
      {{"jobs.rate", absl::StrCat("jobs run to Succeeded, ", kClients, " clients"), rate, "/s"}}};
}

Figures MeasureSpawnRate(const Setup& setup) {
  Spawn command{.arguments = {"bash", "-c", "true"}};
  for (const char* name : {"PATH", "HOME", "LANG"}) {
    if (const char* value = std::getenv(name)) {
      command.environment.push_back(absl::StrCat(name, "=", value));
    }
  }
  const auto run = [&command](int) -> absl::Status {
    ASSIGN_OR_RETURN(const pid_t pid, SpawnDetached(command));
    int status = -1;
    waitpid(pid, &status, 0);
    return status == 0 ? absl::OkStatus() : absl::InternalError("bash -c true has failed");
  };
  ASSIGN_OR_RETURN(const double rate, Rate(setup.Samples(5000), run));
  return {{{"spawn.rate", absl::StrCat("bare spawns of that command, ", kClients, " at once"), rate,
            "/s"}}};
}

// The job notes the time itself, with no process but its shell, as it starts and so as it crashes.
Figures MeasureRestart(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  const std::string path = setup.directory + "/starts";
  v1::CreateExperimentRequest request = Job(R"(echo "$EPOCHREALTIME" >>"$STARTS"; kill -KILL $$)");
  (*request.mutable_spec()->mutable_meta()->mutable_env_vars())["STARTS"] = path;
  request.mutable_spec()->mutable_run_policy()->set_backoff_limit(setup.Samples(200));
  request.mutable_spec()->mutable_run_policy()->mutable_retry_delay();
  ASSIGN_OR_RETURN(const v1::Experiment created, server->client().Create(request));
  RETURN_IF_ERROR(AwaitPhase(server->client(), created.id(), v1::PHASE_FAILED));
  ASSIGN_OR_RETURN(const std::string starts, ReadFile(path));
  std::vector<double> samples;
  double before = 0;
  for (const absl::string_view line : absl::StrSplit(starts, '\n', absl::SkipEmpty())) {
    double start = 0;
    if (!absl::SimpleAtod(line, &start)) return absl::InternalError(path + " holds no times");
    if (before != 0) samples.push_back(1000 * (start - before));
    before = start;
  }
  if (samples.empty()) return absl::InternalError("the job was not retried: " + created.id());
  const std::string name = "a crash to the next attempt running, with no delay, ";
  return {{{"restart.p50", name + "p50", Percentile(samples, 0.5), "ms", kRestartTargetMillis},
           {"restart.p99", name + "p99", Percentile(samples, 0.99), "ms", kRestartTargetMillis}}};
}

}  // namespace slipway::bench

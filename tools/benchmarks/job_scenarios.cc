// Whole jobs that run `true`, from the call that submits to the event that says Succeeded.

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

constexpr double kLatencyTargetMillis = 50;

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

}  // namespace slipway::bench

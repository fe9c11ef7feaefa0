// What the server costs when it has nothing to do.

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

constexpr double kIdleTargetMegabytes = 60;

absl::StatusOr<Usage> IdleUsage(const ScratchServer& server) {
  absl::SleepFor(absl::Seconds(1));
  return server.Measure();
}

}  // namespace

Figures MeasureStart(const Setup& setup) {
  std::vector<double> samples;
  for (int number = 0; number < setup.Samples(11); ++number) {
    ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup.Within(absl::StrCat(number))));
    samples.push_back(absl::ToDoubleMilliseconds(server->time_to_ready()));
  }
  return {{{"start.p50", "start to first answer, empty data directory, p50",
            Percentile(samples, 0.5), "ms"}}};
}

Figures MeasureMemory(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  ASSIGN_OR_RETURN(const Usage fresh, IdleUsage(*server));
  const int jobs = setup.Samples(200);
  for (int number = 0; number < jobs; ++number) RETURN_IF_ERROR(RunTrue(server->client()).status());
  ASSIGN_OR_RETURN(const Usage used, IdleUsage(*server));
  return {{{"memory.pss", "idle PSS, after start", fresh.proportional_megabytes, "MB", 30},
           {"memory.rss", "idle RSS, after start", fresh.resident_megabytes, "MB",
            kIdleTargetMegabytes},
           {"memory.used", absl::StrCat("idle RSS, after ", jobs, " jobs"), used.resident_megabytes,
            "MB", kIdleTargetMegabytes}}};
}

}  // namespace slipway::bench

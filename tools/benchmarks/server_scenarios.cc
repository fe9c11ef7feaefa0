// What the server costs when it has nothing to do.

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

constexpr double kIdleTargetMegabytes = 60;

absl::StatusOr<double> IdleMegabytes(const ScratchServer& server) {
  absl::SleepFor(absl::Seconds(1));
  return server.ResidentMegabytes();
}

}  // namespace

Figures MeasureStart(const Setup& setup) {
  std::vector<double> samples;
  for (int number = 0; number < setup.Samples(11); ++number) {
    Setup fresh = setup;
    absl::StrAppend(&fresh.directory, "/", number);
    ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(fresh));
    samples.push_back(absl::ToDoubleMilliseconds(server->time_to_ready()));
  }
  return {{{"start to first answer, empty data directory, p50", Percentile(samples, 0.5), "ms"}}};
}

Figures MeasureMemory(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  ASSIGN_OR_RETURN(const double fresh, IdleMegabytes(*server));
  const int jobs = setup.Samples(200);
  for (int number = 0; number < jobs; ++number) RETURN_IF_ERROR(RunTrue(server->client()).status());
  ASSIGN_OR_RETURN(const double used, IdleMegabytes(*server));
  return {{{"idle RSS, after start", fresh, "MB", kIdleTargetMegabytes},
           {absl::StrCat("idle RSS, after ", jobs, " jobs"), used, "MB", kIdleTargetMegabytes}}};
}

}  // namespace slipway::bench

// Measures one scenario, and prints a line of JSON for each figure. tools/bench runs it.

#include <algorithm>
#include <array>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "tools/benchmarks/scenario.h"

namespace slipway::bench {
namespace {

struct Scenario {
  const char* name;
  Figures (*measure)(const Setup&);
};

constexpr std::array kScenarios = {
    Scenario{"start", MeasureStart},
    Scenario{"memory", MeasureMemory},
    Scenario{"latency", MeasureLatency},
    Scenario{"idle-latency", MeasureLatencyAfterIdle},
    Scenario{"jobs", MeasureJobRate},
    Scenario{"spawn", MeasureSpawnRate},
    Scenario{"restart", MeasureRestart},
    Scenario{"creates", MeasureCreateRate},
    Scenario{"batch-creates", MeasureBatchCreateRate},
    Scenario{"echo", MeasureEchoRate},
    Scenario{"gets", MeasureGetRate},
    Scenario{"rest-gets", MeasureRestGetRate},
    Scenario{"event", MeasureEventDelay},
    Scenario{"subscribers", MeasureSubscribers},
    Scenario{"logs", MeasureLogRate},
    Scenario{"queued", MeasureLongQueue},
    Scenario{"million-queued", MeasureMillionQueued},
    Scenario{"kueue-baseline", MeasureKueueBaseline},
    Scenario{"quota", MeasureCreateBehindQueue},
    Scenario{"crash-loop", MeasureCrashLoop},
    Scenario{"sweep", MeasureLargeSweep},
    Scenario{"stored", MeasureLargeStore},
};

void Print(const Figure& figure) {
  nlohmann::json line = {
      {"key", figure.key}, {"name", figure.name}, {"value", figure.value}, {"unit", figure.unit}};
  if (figure.below) line["below"] = *figure.below;
  if (figure.above) line["above"] = *figure.above;
  std::cout << line << '\n';
}

int Main(std::vector<std::string> words) {
  // Debian builds Abseil with this debugging aid on, which taxes every lock inside gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  if (words.size() == 1 && words[0] == "--list") {
    for (const Scenario& scenario : kScenarios) std::cout << scenario.name << '\n';
    return 0;
  }
  if (words.size() == 1 && words[0] == "--echo") {
    ServeEcho();
    return 1;
  }
  const bool quick = std::erase(words, "--quick") > 0;
  const auto* const scenario =
      std::ranges::find(kScenarios, words.size() == 3 ? words[2] : "", &Scenario::name);
  if (scenario == kScenarios.end()) {
    std::cerr << "usage: slipway-bench --list | SLIPWAYD SCRATCH_DIRECTORY [--quick] SCENARIO\n";
    return 2;
  }
  const Figures figures =
      scenario->measure({words[0], absl::StrCat(words[1], "/", scenario->name), quick});
  if (!figures.ok()) {
    std::cerr << figures.status().message() << '\n';
    return 1;
  }
  for (const Figure& figure : *figures) Print(figure);
  return 0;
}

}  // namespace
}  // namespace slipway::bench

int main(int argc, char** argv) { return slipway::bench::Main({argv + 1, argv + argc}); }

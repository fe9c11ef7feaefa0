// usage: slipway-bench SLIPWAYD SCRATCH_DIRECTORY [--quick] [SCENARIO...]; tools/bench runs it.

#include <algorithm>
#include <array>
#include <iostream>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "tools/benchmarks/scenario.h"

namespace slipway::bench {
namespace {

struct Scenario {
  const char* name;
  Figures (*measure)(const Setup&);
};

constexpr std::array kScenarios = {
    Scenario{"start", MeasureStart},     Scenario{"memory", MeasureMemory},
    Scenario{"latency", MeasureLatency}, Scenario{"idle-latency", MeasureLatencyAfterIdle},
    Scenario{"jobs", MeasureJobRate},    Scenario{"creates", MeasureCreateRate},
    Scenario{"gets", MeasureGetRate},    Scenario{"rest-gets", MeasureRestGetRate},
};

void Print(const Scenario& scenario, const Figure& figure) {
  std::cout << absl::StreamFormat("%-13s %-52s %9.1f %s", scenario.name, figure.name, figure.value,
                                  figure.unit);
  if (figure.below) {
    std::cout << absl::StreamFormat("   target: under %g %s, %s", *figure.below, figure.unit,
                                    figure.value < *figure.below ? "met" : "MISSED");
  }
  std::cout << '\n' << std::flush;
}

int Usage() {
  std::cerr << "usage: tools/bench [--quick] [SCENARIO...]\nscenarios:";
  for (const Scenario& scenario : kScenarios) std::cerr << ' ' << scenario.name;
  std::cerr << '\n';
  return 2;
}

int Main(const std::vector<std::string>& words) {
  if (words.size() < 2) return Usage();
  std::set<std::string> chosen(words.begin() + 2, words.end());
  const bool quick = chosen.erase("--quick") == 1;
  for (const std::string& name : chosen) {
    if (std::ranges::count(kScenarios, name, &Scenario::name) == 0) return Usage();
  }
  // Debian builds Abseil with this debugging aid on, which taxes every lock inside gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  int code = 0;
  for (const Scenario& scenario : kScenarios) {
    if (!chosen.empty() && !chosen.contains(scenario.name)) continue;
    const Figures figures =
        scenario.measure({words[0], absl::StrCat(words[1], "/", scenario.name), quick});
    if (!figures.ok()) {
      std::cerr << scenario.name << " failed: " << figures.status().message() << '\n';
      code = 1;
      continue;
    }
    for (const Figure& figure : *figures) Print(scenario, figure);
  }
  return code;
}

}  // namespace
}  // namespace slipway::bench

int main(int argc, char** argv) { return slipway::bench::Main({argv + 1, argv + argc}); }

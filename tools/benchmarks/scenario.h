#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// To add a scenario: write its function, declare it below, and list it in main.cc.
namespace slipway::bench {

struct Setup {
  // How many samples to take, where a full run takes `full`.
  int Samples(int full) const { return quick ? std::max(full / 20, 2) : full; }

  // The same, with a directory inside this one's.
  Setup Within(const std::string& name) const { return {slipwayd, directory + "/" + name, quick}; }

  std::string slipwayd;
  // For this scenario alone. It does not exist yet.
  std::string directory;
  bool quick = false;
};

struct Figure {
  // What tools/comparison knows it by.
  std::string key;
  std::string name;
  double value = 0;
  std::string unit;
  // The target, where there is one.
  std::optional<double> below;
  std::optional<double> above;
};

using Figures = absl::StatusOr<std::vector<Figure>>;

Figures MeasureStart(const Setup& setup);
Figures MeasureMemory(const Setup& setup);
Figures MeasureLatency(const Setup& setup);
Figures MeasureLatencyAfterIdle(const Setup& setup);
Figures MeasureJobRate(const Setup& setup);
Figures MeasureSpawnRate(const Setup& setup);
Figures MeasureRestart(const Setup& setup);
Figures MeasureCreateRate(const Setup& setup);
Figures MeasureBatchCreateRate(const Setup& setup);
Figures MeasureEchoRate(const Setup& setup);
Figures MeasureGetRate(const Setup& setup);
Figures MeasureRestGetRate(const Setup& setup);
Figures MeasureEventDelay(const Setup& setup);
Figures MeasureSubscribers(const Setup& setup);
Figures MeasureLargeStore(const Setup& setup);
Figures MeasureLongQueue(const Setup& setup);
Figures MeasureMillionQueued(const Setup& setup);
Figures MeasureKueueBaseline(const Setup& setup);
Figures MeasureCrashLoop(const Setup& setup);
Figures MeasureCreateBehindQueue(const Setup& setup);
Figures MeasureLargeSweep(const Setup& setup);
Figures MeasureLogRate(const Setup& setup);

// The server of MeasureEchoRate, which prints its address. It does not return.
void ServeEcho();

}  // namespace slipway::bench

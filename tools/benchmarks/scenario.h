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

  std::string slipwayd;
  // For this scenario alone. It does not exist yet.
  std::string directory;
  bool quick = false;
};

struct Figure {
  std::string name;
  double value = 0;
  std::string unit;
  // The target, where there is one.
  std::optional<double> below;
};

using Figures = absl::StatusOr<std::vector<Figure>>;

Figures MeasureStart(const Setup& setup);
Figures MeasureMemory(const Setup& setup);
Figures MeasureLatency(const Setup& setup);
Figures MeasureLatencyAfterIdle(const Setup& setup);
Figures MeasureJobRate(const Setup& setup);
Figures MeasureCreateRate(const Setup& setup);
Figures MeasureGetRate(const Setup& setup);
Figures MeasureRestGetRate(const Setup& setup);

}  // namespace slipway::bench

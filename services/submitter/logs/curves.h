#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace slipway::submitter {

// The series that `slipway-metrics` lines describe.
class Curves {
 public:
  static constexpr size_t kMaxSeries = 1000;
  static constexpr size_t kMaxNameBytes = 128;
  // Of one series, and of all together, which must fit one response.
  static constexpr size_t kMaxPoints = 1000;
  static constexpr size_t kMaxTotalPoints = 200'000;

  struct Point {
    double step = 0;
    double value = 0;

    bool operator==(const Point&) const = default;
  };

  // Takes what follows the marker in one line. What cannot be used becomes a warning.
  void AddLine(absl::string_view json);

  // A point replaces those of its series at or after its step.
  void Add(const std::string& name, Point point);
  void Warn(std::string warning);

  // Adds what a later attempt or another replica recorded, with `prefix` before each name.
  void Append(const Curves& later, const std::string& prefix = "");

  // Adds what an experiment that continues this one recorded. A series with no steps counts on.
  void Continue(Curves later);

  // Cuts each series to its share of the points, spread evenly over its steps, with its first and
  // last, and its largest spikes.
  void Thin();

  const std::map<std::string, std::vector<Point>>& series() const { return series_; }
  const std::set<std::string>& warnings() const { return warnings_; }

  // Lines that AddLine turns back into these series.
  std::vector<std::string> ToLines() const;

 private:
  std::map<std::string, std::vector<Point>> series_;
  // The series whose lines give no step.
  std::set<std::string> counted_;
  std::set<std::string> warnings_;
};

}  // namespace slipway::submitter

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
  static constexpr size_t kMaxSeries = 32;
  static constexpr size_t kMaxNameBytes = 64;
  static constexpr size_t kMaxPoints = 1000;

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

  // Adds what a later attempt recorded.
  void Append(const Curves& later);

  // Cuts each series to kMaxPoints, spread evenly over its steps, with its first and last.
  void Thin();

  const std::map<std::string, std::vector<Point>>& series() const { return series_; }
  const std::set<std::string>& warnings() const { return warnings_; }

  // Lines that AddLine turns back into these series.
  std::vector<std::string> ToLines() const;

 private:
  std::map<std::string, std::vector<Point>> series_;
  std::set<std::string> warnings_;
};

}  // namespace slipway::submitter

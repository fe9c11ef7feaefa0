#pragma once

#include <array>

#include "services/submitter/backends/local/machine.h"

namespace prometheus {
class Gauge;
class Registry;
}  // namespace prometheus

namespace slipway::submitter::local {

class LocalMetrics {
 public:
  LocalMetrics(prometheus::Registry& registry, const Machine& machine);

  void Show(size_t waiting, const Quantities& held);

 private:
  prometheus::Gauge& queued_;
  std::array<prometheus::Gauge*, kResourceCount> held_ = {};
};

}  // namespace slipway::submitter::local

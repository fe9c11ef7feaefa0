#pragma once

#include <map>
#include <string>

#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {

// What a group of pods counts for in ResourceQuotas.
class QuotaDemand {
 public:
  void Add(const Json& pod, int count);

  // Why the whole group does not fit into `quota` at present. Empty if it does.
  std::string Shortfall(const Json& quota) const;

 private:
  // In thousandths, by the pods' priority class and then by a quota's name for it.
  std::map<std::string, std::map<std::string, double>> millis_;
};

}  // namespace slipway::submitter::kubernetes

#pragma once

#include "absl/strings/string_view.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway::submitter {

// From the answer of a probe of ProbeKind::kTotals or kUse. Other words are passed over.
v1::ResourceUse ReadResourceUse(absl::string_view text);

// What the samples of one replica add up to.
class UseTotals {
 public:
  void Add(const v1::ResourceUse& sample);
  v1::ResourceUse Get() const;

 private:
  v1::ResourceUse most_;
  double gpu_percent_sum_ = 0;
  int gpu_samples_ = 0;
};

}  // namespace slipway::submitter

#pragma once

#include <string>
#include <vector>

#include "services/experiment/model/sweep.pb.h"

namespace slipway::experiment {

// A row for each trial. `spec` is that of their sweep.
std::string TrialsCsv(const v1::SweepSpec& spec, const std::vector<StoredTrial>& trials,
                      bool with_headings);

}  // namespace slipway::experiment

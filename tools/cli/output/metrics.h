#pragma once

#include <string>

#include "slipway/v1/metrics_service.pb.h"
#include "tools/cli/output/describe.h"

namespace slipway::cli {

// The latest value of each series. Empty if there is none.
std::string DescribeMetrics(const v1::Metrics& metrics, const View& view);

}  // namespace slipway::cli

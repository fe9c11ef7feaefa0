#pragma once

#include <string>
#include <vector>

#include "slipway/v1/queue_service.pb.h"
#include "slipway/v1/target_service.pb.h"
#include "slipway/v1/usage_service.pb.h"
#include "tools/cli/output/describe.h"

namespace slipway::cli {

// For each target: its load, a row for each queue, and the first jobs.
std::string DescribeQueues(const v1::ListQueuesResponse& list, const View& view);

// The settings and use of some queues of one target, a row for each.
std::string DescribeSettings(const std::vector<const v1::Queue*>& queues, const View& view);

std::string DescribeTargets(const v1::ListTargetsResponse& list, const View& view);

std::string DescribeUsage(const v1::Usage& usage, const View& view);

}  // namespace slipway::cli

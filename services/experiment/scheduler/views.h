#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "services/experiment/scheduler/queue_state.h"
#include "slipway/v1/queue_service.pb.h"

// The queues as callers see them. All of it is worked out when it is asked for.
namespace slipway::experiment {

// Whether a caller may know of a namespace.
using MaySee = absl::FunctionRef<bool(const std::string&)>;

// Why no job of that queue can be admitted, if that is so.
std::optional<v1::QueueWait> ClosureOf(const TargetState& target, const std::string& name_space);

// Why a queued job waits. Nothing if it is about to be admitted, or has not been looked at yet.
std::optional<v1::QueueWait> WaitOf(const QueueState& state, const Job& job, MaySee may_see);

// With up to `job_limit` running jobs and as many waiting ones, which lack their names, owners and
// messages.
v1::Queue DescribeQueue(const QueueState& state, const Queue& queue, int job_limit, MaySee may_see);

v1::TargetLoad DescribeLoad(const std::string& name, const TargetState& target);

}  // namespace slipway::experiment

#pragma once

#include <string>

#include "slipway/v1/sweep_service.pb.h"
#include "tools/cli/output/describe.h"

// Sweeps as text for people.
namespace slipway::cli {

using Trials = google::protobuf::RepeatedPtrField<v1::Trial>;

// "3 of 12 trials have ended", and what it waits for. With no line feed.
std::string SweepStanding(const v1::Sweep& sweep);

// "trial 3 (x-123) succeeded: LR=0.1, loss 0.25", with no line feed.
std::string DescribeTrial(const v1::Sweep& sweep, const v1::Trial& trial);

// A table of parameters against results, best first. If more than `rows` trials exist, it has the
// best and those that run.
std::string DescribeTrials(const v1::Sweep& sweep, const Trials& trials, size_t rows,
                           const View& view);

// All trials, then the phase, and last the best.
std::string DescribeSweep(const v1::Sweep& sweep, const Trials& trials, const View& view);

std::string DescribeSweeps(const v1::ListSweepsResponse& list, const View& view);

}  // namespace slipway::cli

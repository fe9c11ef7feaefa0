#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/client/client.h"
#include "tools/benchmarks/scratch_server.h"

// What the scenarios are built from.
namespace slipway::bench {

inline constexpr int kClients = 16;

// By nearest rank, so it is always one of the samples. `fraction` is above 0, and at most 1.
double Percentile(std::vector<double> samples, double fraction);

// Calls per second, when kClients threads share `count` calls, numbered from 0. Any failure is an
// error.
absl::StatusOr<double> Rate(int count, const std::function<absl::Status(int)>& call);

// One replica that runs `cmd`.
v1::CreateExperimentRequest Job(const std::string& cmd, const std::string& resources = "");

// The same for kAwayTarget, where it stays Pending.
v1::CreateExperimentRequest AwayJob();

absl::Status Get(const ScratchServer& server, const std::string& id);

// Watches an experiment until it is in `phase`. It is an error if it ends otherwise.
absl::Status AwaitPhase(client::Client& client, const std::string& id, v1::Phase phase);

// Submits `true`, and returns its id once it has succeeded.
absl::StatusOr<std::string> RunTrue(client::Client& client);

}  // namespace slipway::bench

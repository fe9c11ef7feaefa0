#pragma once

#include <map>
#include <string>
#include <vector>

#include "services/submitter/backends/slurm/task/order.h"

namespace slipway::submitter::slurm {

struct Endpoint {
  std::string host;
  std::string port;
};

// A replica's NAME=value entries. Its own win over what Slurm and the site's prolog have given the
// task, in `node`, and that wins over the caller's. `endpoints` are in order of rank.
std::vector<std::string> EnvironmentOnNode(const TaskOrder& order,
                                           const std::vector<Endpoint>& endpoints,
                                           const std::vector<std::string>& node);

// Each variable as NAME=value.
std::vector<std::string> ToEntries(const std::map<std::string, std::string>& variables);

// This process's NAME=value entries.
std::vector<std::string> OwnEnvironment();

}  // namespace slipway::submitter::slurm

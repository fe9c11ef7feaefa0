#pragma once

#include <set>
#include <string>

#include "services/validator/tree/node.h"
#include "services/validator/tree/report.h"

// A spec's text is literal, where Kubernetes reads $(NAME) as a variable and $$ as $. These rewrite
// a task that was taken from a manifest, in this order.
namespace slipway::validator::kubeflow {

// A value can refer only to the variables before it, and a controller adds its own last.
void ExpandValues(Node& task, const std::string& env_path, Report& report);

// A command that needs one of the variables `in_pod` becomes a `cmd`.
void ExpandCommand(Node& task, const std::set<std::string>& in_pod, const std::string& args_path,
                   Report& report);

}  // namespace slipway::validator::kubeflow

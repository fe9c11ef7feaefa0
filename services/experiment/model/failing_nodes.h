#pragma once

#include <string>
#include <vector>

#include "services/experiment/model/record.pb.h"

// The nodes on which an experiment's attempts keep failing.
namespace slipway::experiment {

// Notes the node of the last attempt's cause, if the node may be to blame. Returns its name if it
// is to be avoided from now on, and else nothing.
std::string NoteFailureNode(Record& record);

// Those of two or more of the recent failures.
std::vector<std::string> AvoidedNodes(const Record& record);

}  // namespace slipway::experiment

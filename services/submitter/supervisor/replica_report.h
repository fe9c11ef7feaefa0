#pragma once

#include <string>

#include "services/submitter/supervisor/protocol.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway::submitter {

// The replica as its journal has it, without its role and index.
v1::Replica DescribeJournal(const Journal& journal);

void FailReplica(v1::Reason reason, const std::string& message, v1::Replica& replica);

}  // namespace slipway::submitter

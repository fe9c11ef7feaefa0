#pragma once

#include "common/spec/amounts.h"
#include "services/experiment/model/record.pb.h"

namespace slipway::experiment {

// That of its open attempt, or else of its next.
Demand DemandOf(const Record& record);

// What one replica of `role` requests, with itself as one of kReplicaCount. It names no zero.
Amounts RequestOf(const Demand::Role& role);

// What all replicas request together.
Amounts TotalOf(const Demand& demand);

}  // namespace slipway::experiment

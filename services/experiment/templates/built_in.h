#pragma once

#include <string>
#include <vector>

#include "slipway/v1/target_service.pb.h"
#include "slipway/v1/template.pb.h"

// The job types that come with the server.
namespace slipway::experiment {

inline constexpr char kSingleNode[] = "single-node";
inline constexpr char kDistributed[] = "distributed";

// In the order to show them.
const std::vector<v1::Template>& BuiltInTemplates();

// Null if there is none.
const v1::Template* FindBuiltIn(const std::string& name);

// Offers the target's storages, or removes the directories if it has none.
void FitStorage(const v1::Target& target, v1::Template& built_in);

}  // namespace slipway::experiment

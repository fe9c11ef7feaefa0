#pragma once

#include <string>

#include "slipway/v1/environment_service.pb.h"
#include "slipway/v1/template.pb.h"

// Templates and environments as Submarine's clients know them. Each has all of Submarine's keys,
// and those of Slipway's own that say something, so that saving it again loses nothing.
namespace slipway::gateway::submarine {

std::string DefinitionJson(const v1::Template& definition);
std::string DefinitionJson(const v1::Environment& environment);

}  // namespace slipway::gateway::submarine

#pragma once

#include <string>
#include <vector>

#include "gateway/transcoder/binding.h"

namespace slipway::gateway {

// The OpenAPI 3.1 description of the transcoded routes, as JSON.
std::string OpenApiDocument(const std::vector<Binding>& bindings);

}  // namespace slipway::gateway

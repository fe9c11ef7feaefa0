#pragma once

#include "common/yaml/node.h"

namespace slipway::validator {

using yaml::Node;
using yaml::TextPosition;

}  // namespace slipway::validator

#pragma once

#include "absl/status/statusor.h"
#include "slipway/v1/template.pb.h"

namespace slipway::experiment {

// The template as it is stored: with its defaults, and the parameters of its roles. Parameters
// that are ill-formed, undeclared or unused are INVALID_ARGUMENT. Whether its spec is valid is for
// the validator to say.
absl::StatusOr<v1::Template> CompleteTemplate(v1::Template definition);

}  // namespace slipway::experiment

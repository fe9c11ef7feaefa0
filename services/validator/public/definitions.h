#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "slipway/v1/environment_service.pb.h"
#include "slipway/v1/template.pb.h"

// As DefinitionSourceService, with no transport.
namespace slipway::validator {

absl::StatusOr<v1::Template> ReadTemplate(absl::string_view text);
absl::StatusOr<v1::Environment> ReadEnvironment(absl::string_view text);

}  // namespace slipway::validator

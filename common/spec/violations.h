#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "slipway/v1/spec.pb.h"

namespace slipway {

using Violations = google::protobuf::RepeatedPtrField<v1::Violation>;

v1::Violation MakeViolation(absl::string_view field, absl::string_view description);

// "<field>: <description> (line 3, column 5)", less the parts that it lacks.
std::string Describe(const v1::Violation& violation);

// INVALID_ARGUMENT with a google.rpc.BadRequest payload. gRPC turns an error with about 8 KB of
// details into RESOURCE_EXHAUSTED, so violations past a cap are only counted.
absl::Status BadRequest(const Violations& violations);
absl::Status BadRequest(absl::string_view field, absl::string_view description);

// An error about one part of a request, as an error about the whole: `path` goes before its fields.
absl::Status Within(absl::string_view path, const absl::Status& error);

}  // namespace slipway

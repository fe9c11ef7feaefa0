#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "slipway/v1/validation_service.pb.h"

// Parses, checks and normalises specs, with no transport and no state. Thread-safe.
namespace slipway::validator {

// Longer text is refused, so a reader of files need not read more than this and one byte.
inline constexpr size_t kMaxSpecBytes = 1 << 20;

// The normalised spec, or every violation. A normalised spec is valid, and its own normal form.
// `request.text` may hold any bytes, but only one non-empty document, besides runtimes.
v1::ValidateSpecResponse Validate(const v1::ValidateSpecRequest& request);

// The non-empty YAML documents of a file, each behind blank lines that keep its line numbers.
// Each item of a Kubernetes List is one, and a TrainJob comes with its runtime.
// There is always at least one: text that cannot be split comes back whole, for Validate to say
// what is wrong with it.
std::vector<std::string> SplitDocuments(absl::string_view text);

}  // namespace slipway::validator

#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "common/spec/violations.h"
#include "tools/cli/output/console.h"

// Prints what is wrong with a spec. A `source` says where the spec came from.
namespace slipway::cli {

// The source of a spec that was made from a command line, and so has no lines to point to.
inline constexpr char kCommandSource[] = "<command>";

void PrintErrors(const Violations& errors, const std::string& source, Console& console);
void PrintWarnings(const Violations& warnings, const std::string& source, Console& console);

// Prints the violations in a server's refusal of a spec, and returns the error to end with.
absl::Status ReportRefusal(const absl::Status& error, const std::string& source, Console& console,
                           absl::string_view what = "spec");
// The same for a batch, with the source of each of its requests.
absl::Status ReportBatchRefusal(const absl::Status& error, const std::vector<std::string>& sources,
                                Console& console);

}  // namespace slipway::cli

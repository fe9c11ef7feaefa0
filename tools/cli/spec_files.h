#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "slipway/v1/validation_service.pb.h"
#include "tools/cli/command.h"
#include "tools/cli/command_spec.h"
#include "tools/cli/output/console.h"
#include "tools/cli/sweep_options.h"

namespace slipway::cli {

// One document of a spec file.
struct SpecDocument {
  // The file as the user named it, "<stdin>" or "<command>".
  std::string source;
  // Absolute: the file's directory, or for standard input the present one.
  std::string directory;
  std::string text;
  std::vector<std::string> overrides;
  // What the validator makes of the text and the overrides.
  v1::ValidateSpecResponse verdict;
};

// The specs that a command line names: FILE... or a command, and the flags that change them.
struct SpecFiles {
  void AddTo(Arguments& arguments);

  // Reads and validates every document, with no server. If any is bad, it prints the violations of
  // all and returns INVALID_ARGUMENT. Warnings are the caller's to print.
  absl::StatusOr<std::vector<SpecDocument>> Load(Console& console) const;

  std::vector<std::string> paths;
  std::vector<std::string> overrides;
  std::string name_space;
  CommandSpec command;
  SweepOptions sweep;
};

// The text of a file, or with "-" of standard input, cut just past the limit on a spec.
absl::StatusOr<std::string> ReadSpec(const std::string& path);

}  // namespace slipway::cli

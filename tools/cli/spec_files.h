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

// --set.
Argument OverridesArgument(std::vector<std::string>& overrides);

// --namespace, and the override that it stands for.
Argument NamespaceArgument(std::string& name_space);
std::string NamespaceOverride(const std::string& name_space);

// The override that gives a list its own entries, and then those of `more` that are new.
std::string ListOverride(absl::string_view path,
                         const google::protobuf::RepeatedPtrField<std::string>& own,
                         const std::vector<std::string>& more);

// The flags that set a job's place in the queue, and its labels.
struct QueueOptions {
  void AddTo(Arguments& arguments);
  absl::Status AppendOverrides(google::protobuf::RepeatedPtrField<std::string>& overrides) const;
  bool given() const {
    return !priority.empty() || !target.empty() || !labels.empty() || !annotations.empty();
  }

  std::string priority;
  std::string target;
  std::vector<std::string> labels;
  std::vector<std::string> annotations;
};

void PrintWarnings(const google::protobuf::RepeatedPtrField<v1::Violation>& warnings,
                   const std::string& source, Console& console);

// Prints the violations in a server's refusal of a spec, and returns the error to end with.
absl::Status ReportRefusal(const absl::Status& error, const std::string& source, Console& console,
                           absl::string_view what = "spec");
// The same for a batch, with the source of each of its requests.
absl::Status ReportBatchRefusal(const absl::Status& error, const std::vector<std::string>& sources,
                                Console& console);

}  // namespace slipway::cli

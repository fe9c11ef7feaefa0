#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/repeated_field.h"
#include "tools/cli/command.h"

// The flags that change a spec, and the overrides that they stand for.
namespace slipway::cli {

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

}  // namespace slipway::cli

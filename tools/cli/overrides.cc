#include "tools/cli/overrides.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/cli/yaml_values.h"

namespace slipway::cli {
namespace {

// For the values of --label, or of --annotation.
absl::Status AppendEntries(absl::string_view noun, const std::vector<std::string>& entries,
                           google::protobuf::RepeatedPtrField<std::string>& overrides) {
  for (const std::string& entry : entries) {
    const bool removes = entry.ends_with('-') && entry.find('=') == std::string::npos;
    const size_t sign = removes ? entry.size() - 1 : entry.find('=');
    if (sign == 0 || sign == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("--", noun, ": \"", entry, "\" is not KEY=VALUE"));
    }
    overrides.Add(absl::StrCat("meta.", noun, "s.", entry.substr(0, sign), "=",
                               removes ? "null" : QuotedInYaml(entry.substr(sign + 1))));
  }
  return absl::OkStatus();
}

}  // namespace

Argument OverridesArgument(std::vector<std::string>& overrides) {
  return {"--set", &overrides, "Override a field, as in spec.Worker.replicas=4; may be repeated",
          "PATH=VALUE"};
}

Argument NamespaceArgument(std::string& name_space) {
  return {"-n,--namespace", &name_space, "The experiment's namespace, in place of the spec's",
          "NAME"};
}

std::string NamespaceOverride(const std::string& name_space) {
  return "meta.namespace=" + QuotedInYaml(name_space);
}

std::string ListOverride(absl::string_view path,
                         const google::protobuf::RepeatedPtrField<std::string>& own,
                         const std::vector<std::string>& more) {
  std::vector<std::string> all(own.begin(), own.end());
  for (const std::string& entry : more) {
    if (std::ranges::count(all, entry) == 0) all.push_back(entry);
  }
  return absl::StrCat(path, "=", ListInYaml(all));
}

void QueueOptions::AddTo(Arguments& arguments) {
  arguments.push_back({"--priority", &priority, "Higher goes first in the queue; default: 0", "N"});
  // A template's form has the flag already.
  if (std::ranges::count(arguments, "--target", &Argument::names) == 0) {
    arguments.push_back({"--target", &target, "Where it runs, in place of the spec's", "NAME"});
  }
  arguments.push_back(
      {"--label", &labels, "Set a label, or with KEY- remove it; may be repeated", "KEY=VALUE"});
  arguments.push_back({"--annotation", &annotations, "The same for an annotation", "KEY=VALUE"});
}

absl::Status QueueOptions::AppendOverrides(
    google::protobuf::RepeatedPtrField<std::string>& overrides) const {
  if (int number = 0; absl::SimpleAtoi(priority, &number)) {
    overrides.Add(absl::StrCat("meta.priority=", number));
  } else if (!priority.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--priority: \"", priority, "\" is not a whole number"));
  }
  if (!target.empty()) overrides.Add("meta.target=" + QuotedInYaml(target));
  RETURN_IF_ERROR(AppendEntries("label", labels, overrides));
  return AppendEntries("annotation", annotations, overrides);
}

}  // namespace slipway::cli

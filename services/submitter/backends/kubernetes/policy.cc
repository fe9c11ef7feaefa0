#include "services/submitter/backends/kubernetes/policy.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/spec/pod_options.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr char kAll[] = "*";

std::set<std::string> Names(const std::vector<std::string>& items) {
  std::set<std::string> names;
  for (const std::string& item : items) {
    for (const absl::string_view name : absl::StrSplit(item, ',', absl::SkipWhitespace())) {
      names.emplace(absl::StripAsciiWhitespace(name));
    }
  }
  return names;
}

bool IsNamespaceCharacter(char character) {
  return absl::ascii_islower(character) || absl::ascii_isdigit(character) || character == '-';
}

}  // namespace

absl::StatusOr<Policy> Policy::Create(const Options& options,
                                      const std::string& default_namespace) {
  Policy policy;
  policy.service_accounts_ = {"--allowed-service-accounts",
                              Names(options.allowed_service_accounts)};
  policy.priority_classes_ = {"--allowed-priority-classes",
                              Names(options.allowed_priority_classes)};
  policy.volumes_ = {"--allowed-volumes", Names(options.allowed_volumes)};
  if (options.allowed_volumes.empty()) policy.volumes_.names = {"emptyDir", "configMap", "secret"};
  const std::vector<std::string> kinds = AllVolumeSources();
  for (const std::string& name : policy.volumes_.names) {
    if (name == kAll || std::ranges::count(kinds, name.substr(name.find('/') + 1)) > 0) continue;
    return absl::InvalidArgumentError(absl::StrCat("--allowed-volumes: \"", name,
                                                   "\" is no kind of volume; choose from ",
                                                   absl::StrJoin(kinds, ", ")));
  }
  policy.namespaces_ = Names(options.allowed_namespaces);
  if (policy.namespaces_.empty()) policy.namespaces_ = {default_namespace};
  if (policy.namespaces_.contains(kAll)) policy.namespaces_ = {""};
  for (const std::string& name : policy.namespaces_) {
    if (std::ranges::all_of(name, IsNamespaceCharacter)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "--allowed-namespaces: \"", name, "\" is no namespace; write whole names, or * alone"));
  }
  return policy;
}

Violations Policy::Check(const Job& job) const {
  Violations violations = CheckForCluster(job);
  const v1::ExperimentSpec& spec = job.plan.spec();
  const std::string& space = spec.meta().namespace_();
  if (!namespaces_.contains("") && !namespaces_.contains(space)) {
    *violations.Add() = MakeViolation(
        "meta.namespace", absl::StrCat("\"", space, "\" is not allowed on this target; use ",
                                       absl::StrJoin(namespaces_, " or "),
                                       ", or ask the admin for --allowed-namespaces"));
  }
  CheckOptions(spec.kubernetes(), "kubernetes", space, violations);
  for (const Role& role : job.group.roles) {
    CheckOptions(spec.spec().at(role.name).kubernetes(),
                 absl::StrCat("spec.", role.name, ".kubernetes"), space, violations);
  }
  return violations;
}

void Policy::CheckOptions(const v1::KubernetesOptions& options, const std::string& field,
                          const std::string& space, Violations& violations) const {
  service_accounts_.Check(field + ".serviceAccountName", space, options.service_account_name(),
                          violations);
  priority_classes_.Check(field + ".priorityClassName", space, options.priority_class_name(),
                          violations);
  if (const auto label = options.labels().find(kKueuePriorityLabel);
      label != options.labels().end()) {
    priority_classes_.Check(absl::StrCat(field, ".labels.", label->first), space, label->second,
                            violations);
  }
  for (int i = 0; i < options.volumes_size(); ++i) {
    for (const std::string& kind : SourcesOf(options.volumes(i))) {
      volumes_.Check(absl::StrCat(field, ".volumes[", i, "]"), space, kind, violations);
    }
  }
}

void Policy::AllowList::Check(const std::string& field, const std::string& space,
                              const std::string& name, Violations& violations) const {
  if (name.empty() || names.contains(kAll) || names.contains(name) ||
      names.contains(absl::StrCat(space, "/", name))) {
    return;
  }
  const std::string choice = names.empty() ? "leave it out" : "use " + absl::StrJoin(names, " or ");
  *violations.Add() =
      MakeViolation(field, absl::StrCat("\"", name, "\" is not allowed on this target; ", choice,
                                        ", or ask the admin for ", flag));
}

Violations CheckForCluster(const Job& job) {
  std::vector<std::string> without_image;
  for (const Role& role : job.group.roles) {
    if (role.image.empty()) without_image.push_back(role.name);
  }
  Violations violations;
  if (!without_image.empty()) {
    *violations.Add() = MakeViolation(
        "environment.image",
        absl::StrCat("is required on a cluster, and ", absl::StrJoin(without_image, ", "),
                     without_image.size() == 1 ? " has" : " have", " no image"));
  }
  return violations;
}

}  // namespace slipway::submitter::kubernetes

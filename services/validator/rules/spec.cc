#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/frameworks/framework.h"
#include "common/spec/pod_options.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

void NormaliseFramework(v1::Meta& meta, Report& report) {
  if (const Framework* framework = FindFramework(meta.framework())) {
    meta.set_framework(std::string(framework->name));
    return;
  }
  std::vector<absl::string_view> names;
  for (const Framework* framework : AllFrameworks()) names.push_back(framework->name);
  report.Refuse("meta.framework", meta.framework().empty()
                                      ? "is missing; write " + OneOf(names)
                                      : absl::StrCat(Quote(meta.framework()), " is not known; ",
                                                     Suggest(meta.framework(), names)));
}

void NormaliseTags(v1::Meta& meta, Report& report) {
  if (meta.tags_size() > kMaxTags) {
    report.Refuse("meta.tags", OverLimit(meta.tags_size(), "tags", kMaxTags));
    return;
  }
  std::set<std::string> seen;
  google::protobuf::RepeatedPtrField<std::string> distinct;
  for (int i = 0; i < meta.tags_size(); ++i) {
    CheckName(NameKind::kFree, meta.tags(i), Path("meta.tags", i), report);
    if (seen.insert(meta.tags(i)).second) *distinct.Add() = meta.tags(i);
  }
  meta.mutable_tags()->Swap(&distinct);
}

void CheckMetaLabels(const v1::Meta& meta, Report& report) {
  if (meta.labels_size() > kMaxTags) {
    report.Refuse("meta.labels", OverLimit(meta.labels_size(), "labels", kMaxTags));
    return;
  }
  for (const auto& [key, value] : meta.labels()) {
    CheckName(NameKind::kLabelKey, key, Path("meta.labels", key), report);
    CheckNameIfSet(NameKind::kFree, value, Path("meta.labels", key), report);
  }
}

void CheckMetaAnnotations(const v1::Meta& meta, Report& report) {
  constexpr size_t kMaxBytes = 64 << 10;
  size_t bytes = 0;
  for (const auto& [key, value] : meta.annotations()) bytes += key.size() + value.size();
  if (bytes > kMaxBytes) {
    report.Refuse("meta.annotations", OverLimit(bytes, "bytes", kMaxBytes));
    return;
  }
  for (const auto& [key, value] : meta.annotations()) {
    CheckName(NameKind::kLabelKey, key, Path("meta.annotations", key), report);
  }
}

void CheckDependencies(const v1::Meta& meta, Report& report) {
  if (meta.after_size() > kMaxDependencies) {
    report.Refuse("meta.after", OverLimit(meta.after_size(), "entries", kMaxDependencies));
    return;
  }
  for (int i = 0; i < meta.after_size(); ++i) {
    CheckName(NameKind::kFree, meta.after(i), Path("meta.after", i), report);
  }
}

void NormaliseMeta(v1::Meta& meta, const std::string& default_namespace, Report& report) {
  if (absl::StripAsciiWhitespace(meta.name()).empty()) {
    report.Refuse("meta.name", "is missing; give the experiment a name, such as digits");
  } else {
    CheckName(NameKind::kFree, meta.name(), "meta.name", report);
  }
  if (meta.namespace_().empty()) {
    meta.set_namespace_(default_namespace.empty() ? "default" : default_namespace);
  }
  CheckName(NameKind::kDnsLabel, meta.namespace_(), "meta.namespace", report);
  CheckNameIfSet(NameKind::kFree, meta.target(), "meta.target", report);
  NormaliseFramework(meta, report);
  NormaliseTags(meta, report);
  CheckMetaLabels(meta, report);
  CheckMetaAnnotations(meta, report);
  CheckDependencies(meta, report);
}

void NormaliseTask(v1::TaskSpec& task, const std::string& path, Report& report) {
  CheckNameIfSet(NameKind::kImage, task.image(), Path(path, "image"), report);
  CheckNameIfSet(NameKind::kFree, task.name(), Path(path, "name"), report);
  NormaliseResources(*task.mutable_resources(), Path(path, "resources"), report);
  if (!task.kubernetes().queue_name().empty()) {
    report.Refuse(Path(path, "kubernetes.queueName"),
                  "is not allowed on a task: a job is admitted whole; write it under the "
                  "top-level kubernetes");
  }
  if (task.kubernetes().labels().contains(kKueuePriorityLabel)) {
    report.Refuse(Path(Path(path, "kubernetes.labels"), kKueuePriorityLabel),
                  "is not allowed on a task: a job has one priority; write it under the top-level "
                  "kubernetes");
  }
  NormaliseKubernetes(*task.mutable_kubernetes(), Path(path, "kubernetes"), report);
  if (task.kubernetes().ByteSizeLong() == 0) task.clear_kubernetes();
}

}  // namespace

void NormaliseSpec(v1::ExperimentSpec& spec, const std::string& default_namespace, Report& report) {
  NormaliseMeta(*spec.mutable_meta(), default_namespace, report);
  CheckNameIfSet(NameKind::kImage, spec.environment().image(), "environment.image", report);
  CheckNameIfSet(NameKind::kFree, spec.environment().name(), "environment.name", report);
  NormaliseKubernetes(*spec.mutable_kubernetes(), "kubernetes", report);
  NormaliseCode(spec, report);
  NormaliseStorage(spec, report);
  // An empty section and none are the same spec, and must compare equal.
  if (spec.environment().ByteSizeLong() == 0) spec.clear_environment();
  if (spec.kubernetes().ByteSizeLong() == 0) spec.clear_kubernetes();

  if (spec.spec().size() > kMaxRoles) {
    report.Refuse("spec", OverLimit(spec.spec().size(), "roles", kMaxRoles));
    report.MarkUnread("spec");
    spec.clear_spec();
  }
  for (auto& [role, task] : *spec.mutable_spec()) NormaliseTask(task, Path("spec", role), report);
  CheckCommands(spec, report);
  CheckVariables(spec, report);
  CheckVolumes(spec, report);
  NormaliseRunPolicy(spec, report);
  NormaliseSweep(spec, report);
  // Last, so that the others name a role as its author spelled it.
  NormaliseRoles(spec, report);
  if (report.ok()) WarnOfMissingLauncher(spec, report);
}

}  // namespace slipway::validator

// The job of Submarine 0.3: {name, librarySpec, submitterSpec, taskSpecs}.
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "services/validator/dialects/dialects.h"

namespace slipway::validator {
namespace {

void RefuseTheRest(const Node& part, absl::Span<const absl::string_view> fields, Report& report) {
  if (!part.is_map()) {
    report.Refuse(part.key, absl::StrCat("is ", KindWords(part), "; write a mapping of fields"),
                  part.place);
    return;
  }
  for (const Node& entry : part.children) {
    report.Refuse(Path(part.key, entry.key), "is not a field; " + Suggest(entry.key, fields),
                  entry.place);
  }
}

void WarnIfSet(Node& part, absl::string_view key, absl::string_view why, Report& report) {
  if (const std::optional<Node> entry = TakeIfSet(part, key)) {
    report.Warn(Path(part.key, key), absl::StrCat("has no effect: ", why), entry->place);
  }
}

void Move(Node& part, absl::string_view key, Node& spec, const std::string& section,
          absl::string_view new_key, Report& report) {
  if (std::optional<Node> value = TakeIfSet(part, key)) {
    MoveInto(MapUnder(spec, section), std::move(value), Path(part.key, key), Path(section, new_key),
             report);
  }
}

void TranslateLibrary(Node library, Node& spec, Report& report) {
  Move(library, "name", spec, "meta", "framework", report);
  Move(library, "cmd", spec, "meta", "cmd", report);
  Move(library, "envVars", spec, "meta", "envVars", report);
  Move(library, "image", spec, "environment", "image", report);
  WarnIfSet(library, "version", "the image decides the framework's version", report);
  RefuseTheRest(library, {"name", "version", "image", "cmd", "envVars"}, report);
}

void TranslateSubmitter(Node submitter, Node& spec, Report& report) {
  Move(submitter, "namespace", spec, "meta", "namespace", report);
  if (const Node* type = submitter.Find("type");
      type != nullptr && !type->IsBlank() && !absl::EqualsIgnoreCase(type->text, "k8s")) {
    report.Refuse("submitterSpec.type",
                  absl::StrCat(Quote(type->text), " is not supported; write k8s, or remove it"),
                  type->place);
    submitter.Take("type");
  }
  for (const char* key : {"type", "kind", "apiVersion"}) {
    WarnIfSet(submitter, key, "the target decides where and as what the job runs", report);
  }
  if (const std::optional<Node> config = TakeIfSet(submitter, "configPath")) {
    report.Refuse("submitterSpec.configPath",
                  "is not supported: the server has its own kubeconfig; choose a cluster with "
                  "meta.target",
                  config->place);
  }
  RefuseTheRest(submitter, {"type", "namespace", "kind", "apiVersion", "configPath"}, report);
}

}  // namespace

void TranslateJobForm(Node& spec, Report& report) {
  if (spec.Find("librarySpec") == nullptr && spec.Find("taskSpecs") == nullptr) return;
  for (const char* key : {"name", "namespace"}) {
    if (std::optional<Node> value = TakeIfSet(spec, key)) {
      MoveInto(MapUnder(spec, "meta"), std::move(value), key, Path("meta", key), report);
    }
  }
  if (std::optional<Node> library = TakeIfSet(spec, "librarySpec")) {
    TranslateLibrary(*std::move(library), spec, report);
  }
  if (std::optional<Node> submitter = TakeIfSet(spec, "submitterSpec")) {
    TranslateSubmitter(*std::move(submitter), spec, report);
  }
  // Not TakeIfSet: a task of defaults alone is blank, but it is a role.
  if (std::optional<Node> tasks = spec.Take("taskSpecs"); tasks && !tasks->is_null()) {
    if (const Node* roles = spec.Find("spec"); roles != nullptr && !roles->is_null()) {
      report.Refuse("taskSpecs", "is another name for spec; keep one", tasks->place);
    } else {
      spec.Put("spec", *std::move(tasks));
    }
  }
}

}  // namespace slipway::validator

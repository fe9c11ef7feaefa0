#include "services/validator/public/validate.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/credentials.h"
#include "common/yaml/parse.h"
#include "services/validator/dialects/dialects.h"
#include "services/validator/dialects/kubeflow/manifests.h"
#include "services/validator/edits/edits.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"
#include "services/validator/tree/report.h"
#include "services/validator/tree/schema.h"

namespace slipway::validator {
namespace {

bool CheckSize(size_t bytes, Report& report) {
  if (bytes > kMaxSpecBytes) {
    report.Refuse("", absl::StrCat("the spec is too large; the limit is ", kMaxSpecBytes >> 20,
                                   " MiB (", kMaxSpecBytes, " bytes)"));
  }
  return bytes <= kMaxSpecBytes;
}

bool CheckRequestLimits(const v1::ValidateSpecRequest& request, Report& report) {
  const auto check_count = [&report](const char* field, size_t count) {
    if (count > kMaxOverrides) report.Refuse(field, OverLimit(count, "entries", kMaxOverrides));
  };
  check_count("overrides", request.overrides_size());
  check_count("updateMask", request.update_mask().paths_size());
  size_t override_bytes = 0;
  for (const std::string& assignment : request.overrides()) override_bytes += assignment.size();
  CheckSize(std::max({request.text().size(), request.spec().ByteSizeLong(),
                      request.base().ByteSizeLong(), override_bytes}),
            report);
  return report.ok();
}

std::optional<Node> ReadText(const std::string& text, Report& report) {
  yaml::Parsed parsed = yaml::Parse(text, kReadLimits);
  std::vector<Node> runtimes;
  for (Node& document : kubeflow::FlattenLists(std::exchange(parsed.documents, {}))) {
    if (kubeflow::IsRuntime(document)) RemoveRepeatedKeys(document, "", report);
    (kubeflow::IsRuntime(document) ? runtimes : parsed.documents).push_back(std::move(document));
  }
  if (parsed.documents.size() > 1) {
    report.Refuse("",
                  absl::StrCat("a second YAML document starts here, and a request takes one spec; "
                               "the slipway command and /v1/experiments:batchCreate take up to ",
                               kMaxDocuments, " in a file"),
                  parsed.documents[1].place);
  } else if (parsed.error) {
    report.Refuse("", parsed.error->description, parsed.error->place);
  } else if (parsed.documents.empty() && !runtimes.empty()) {
    report.Refuse("kind", "is a runtime, and no job; add the TrainJob that uses it",
                  runtimes[0].place);
  } else if (parsed.documents.empty()) {
    report.Refuse("", "the spec is empty; it needs meta and spec");
  } else if (Node& root = parsed.documents.front(); !root.is_map()) {
    report.Refuse(
        "", absl::StrCat("the spec is ", KindWords(root), "; write a mapping with meta and spec"),
        root.place);
  } else {
    RemoveRepeatedKeys(root, "", report);
    Unwrap(root);
    std::optional<Node> spec = std::move(root);
    if (kubeflow::IsManifest(*spec)) spec = kubeflow::Translate(*std::move(spec), runtimes, report);
    if (spec) TranslateDialects(*spec, report);
    return spec;
  }
  return std::nullopt;
}

std::optional<Node> ReadSource(const v1::ValidateSpecRequest& request, Report& report) {
  if (request.has_text()) return ReadText(request.text(), report);
  if (request.has_spec()) return Encode(request.spec(), "", report);
  if (request.has_base()) return Encode(request.base(), "", report);
  report.Refuse("", "there is no spec; give one as spec or as text");
  return std::nullopt;
}

Node ApplyMask(const v1::ValidateSpecRequest& request, const Node& source, Report& report) {
  // A misspelt key in the source would otherwise clear the field that it was meant to set.
  v1::ExperimentSpec unused;
  Decode(source, unused, report);
  Node spec = Encode(request.base(), "", report);
  for (const std::string& path : request.update_mask().paths()) {
    CopyField(path, source, spec, report);
  }
  return spec;
}

void Normalise(const v1::ValidateSpecRequest& request, v1::ExperimentSpec& spec, Report& report) {
  if (!CheckRequestLimits(request, report)) return;
  std::optional<Node> tree = ReadSource(request, report);
  if (!tree) return;
  if (!request.update_mask().paths().empty()) tree = ApplyMask(request, *tree, report);
  for (int i = 0; i < request.overrides_size(); ++i) {
    ApplyOverride(request.overrides(i), Path("overrides", i), *tree, report);
  }
  Decode(*tree, spec, report);
  NormaliseSpec(spec, request.default_namespace(), report);
  if (!request.keep_credentials() && HasCredentials(TakeCredentials(spec))) {
    report.Warn("code.git", "its credentials are write-only, and are left out here");
  }
  CheckSize(spec.ByteSizeLong(), report);
}

}  // namespace

v1::ValidateSpecResponse Validate(const v1::ValidateSpecRequest& request) {
  v1::ValidateSpecResponse response;
  Report report;
  Normalise(request, *response.mutable_spec(), report);
  if (!report.ok()) response.clear_spec();
  std::move(report).WriteTo(response);
  return response;
}

}  // namespace slipway::validator

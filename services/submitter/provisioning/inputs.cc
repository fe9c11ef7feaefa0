#include "services/submitter/provisioning/inputs.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/wording.h"
#include "services/submitter/provisioning/areas.h"

namespace slipway::submitter::provisioning {
namespace {

// "SLIPWAY_AFTER_MY_PREP_DIR" for "my-prep".
std::string VariableFor(std::string name) {
  std::ranges::replace_if(
      name, [](char character) { return !absl::ascii_isalnum(character); }, '_');
  return absl::StrCat("SLIPWAY_AFTER_", absl::AsciiStrToUpper(name), "_DIR");
}

// On a storage it takes the owner's whole area, since a job could put a link in place of any path
// below that. False if the job may not have it.
bool GrantReading(const TargetConfig& config, const Layout& layout, const std::string& owner,
                  Job& job) {
  const bool is_on_storage = layout.storage != &config.own_storage;
  const std::string path = is_on_storage
                               ? absl::StrCat(layout.storage->local_path, "/", layout.job().area)
                               : layout.LocalPathOf(layout.job());
  std::vector<Access>& own = job.confinement->own;
  if (std::ranges::count(own, path, &Access::path) > 0) return true;
  if (is_on_storage && (owner != job.plan.owner() || job.plan.has_other_author())) return false;
  own.push_back({.path = path, .is_optional = true});
  return true;
}

}  // namespace

void AttachInputs(const TargetConfig& config, Job& job, Findings& findings) {
  std::map<std::string, std::string> variables;
  std::vector<std::string> paths;
  for (const internal::v1::Input& input : job.plan.inputs()) {
    const auto remark = [&input](Violations& violations, absl::string_view words) {
      violations.Add(MakeViolation("meta.after", absl::StrCat(Quote(input.name()), " ", words)));
    };
    Violations unused;
    const std::optional<Layout> layout = LayOut(config, input.directory(), unused);
    if (!layout) {
      remark(findings.warnings, "has no job directory to hand on; give it `storage`");
      continue;
    }
    if (job.confinement && !GrantReading(config, *layout, input.directory().owner(), job)) {
      remark(findings.violations,
             "keeps its files among another user's, which a confined job cannot be given");
      continue;
    }
    Directory directory = layout->job();
    if (config.mounts_volumes) {
      directory.name = absl::StrCat("after-", paths.size());
      directory.mount_path = absl::StrCat("/after/", paths.size());
      directory.read_only = true;
      job.mounts.storage.push_back(VolumeOf(*layout->storage, directory));
    }
    paths.push_back(config.mounts_volumes ? directory.mount_path : layout->LocalPathOf(directory));
    variables.emplace(VariableFor(input.name()), paths.back());
  }
  if (paths.empty()) return;
  variables["SLIPWAY_AFTER_DIRS"] = absl::StrJoin(paths, ":");
  for (Role& role : job.group.roles) {
    for (const auto& [name, value] : variables) role.env_vars[name] = value;
  }
}

}  // namespace slipway::submitter::provisioning

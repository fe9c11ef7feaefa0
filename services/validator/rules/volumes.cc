#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/wording.h"
#include "common/spec/pod_options.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

void CheckAbsolute(const std::string& text, const std::string& path, Report& report) {
  if (text.starts_with('/')) return;
  report.Refuse(path, text.empty() ? "is missing; write an absolute path"
                                   : Quote(text) + " is relative; begin it with /");
}

void CheckSource(const v1::PodVolume& volume, const std::string& path, Report& report) {
  const auto check_name = [&](bool applies, const std::string& name, const char* field) {
    if (applies) CheckName(NameKind::kDnsSubdomain, name, Path(path, field), report);
  };
  check_name(volume.has_config_map(), volume.config_map().name(), "configMap.name");
  check_name(volume.has_secret(), volume.secret().secret_name(), "secret.secretName");
  check_name(volume.has_persistent_volume_claim(), volume.persistent_volume_claim().claim_name(),
             "persistentVolumeClaim.claimName");
  if (volume.has_nfs()) {
    CheckName(NameKind::kFree, volume.nfs().server(), Path(path, "nfs.server"), report);
    CheckAbsolute(volume.nfs().path(), Path(path, "nfs.path"), report);
  }
  if (volume.has_host_path())
    CheckAbsolute(volume.host_path().path(), Path(path, "hostPath.path"), report);
  if (const std::string& size = volume.empty_dir().size_limit(); !size.empty()) {
    if (const std::string problem = ByteQuantityProblem(size); !problem.empty()) {
      report.Refuse(Path(path, "emptyDir.sizeLimit"), absl::StrCat(Quote(size), " ", problem));
    }
  }
}

void CheckVolume(const v1::PodVolume& volume, const std::string& path, Report& report) {
  CheckName(NameKind::kDnsLabel, volume.name(), Path(path, "name"), report);
  if (volume.name().starts_with("slipway-")) {
    report.Refuse(Path(path, "name"),
                  "begins with slipway-, as Slipway's own volumes do; rename it");
  }
  if (const std::vector<std::string> sources = SourcesOf(volume); sources.size() != 1) {
    report.Refuse(path,
                  sources.empty()
                      ? "has no source; give it one of " + absl::StrJoin(AllVolumeSources(), ", ")
                      : absl::StrCat("has ", absl::StrJoin(sources, " and "), "; keep one"));
  }
  CheckSource(volume, path, report);
}

// `is_known` tells whether every pod that gets these options has a volume of some name.
bool CheckOptions(const v1::KubernetesOptions& options, const std::string& owner,
                  absl::FunctionRef<bool(const std::string&)> is_known, Report& report) {
  if (const int count = std::max(options.volumes_size(), options.volume_mounts_size());
      count > kMaxVolumes) {
    report.Refuse(Path(owner, "volumes"), OverLimit(count, "volumes or mounts", kMaxVolumes));
    return false;
  }
  std::set<std::string> names;
  for (int i = 0; i < options.volumes_size(); ++i) {
    const std::string path = Path(Path(owner, "volumes"), i);
    CheckVolume(options.volumes(i), path, report);
    if (!names.insert(options.volumes(i).name()).second) {
      report.Refuse(Path(path, "name"), "is that of an earlier volume; rename one");
    }
  }
  std::set<std::string> places;
  for (int i = 0; i < options.volume_mounts_size(); ++i) {
    const v1::VolumeMount& mount = options.volume_mounts(i);
    const std::string path = Path(Path(owner, "volumeMounts"), i);
    if (!names.contains(mount.name()) && !is_known(mount.name())) {
      report.Refuse(Path(path, "name"), Quote(mount.name()) + " is not among the volumes");
    }
    CheckAbsolute(mount.mount_path(), Path(path, "mountPath"), report);
    if (!places.insert(mount.mount_path()).second) {
      report.Refuse(Path(path, "mountPath"), "is that of an earlier mount; keep one");
    }
    const std::vector<absl::string_view> parts = absl::StrSplit(mount.sub_path(), '/');
    if (mount.sub_path().starts_with('/') || std::ranges::count(parts, "..") > 0) {
      report.Refuse(Path(path, "subPath"), "leads out of the volume; write a path within it");
    }
  }
  return true;
}

bool HasVolume(const v1::KubernetesOptions& options, const std::string& name) {
  return std::ranges::count(options.volumes(), name, &v1::PodVolume::name) > 0;
}

}  // namespace

void CheckVolumes(const v1::ExperimentSpec& spec, Report& report) {
  const auto all_tasks_have = [&spec](const std::string& name) {
    return std::ranges::all_of(spec.spec(), [&name](const auto& entry) {
      return HasVolume(entry.second.kubernetes(), name);
    });
  };
  if (!CheckOptions(spec.kubernetes(), "kubernetes", all_tasks_have, report)) return;
  const auto is_shared = [&spec](const std::string& name) {
    return HasVolume(spec.kubernetes(), name);
  };
  for (const auto& [role, task] : spec.spec()) {
    CheckOptions(task.kubernetes(), Path(Path("spec", role), "kubernetes"), is_shared, report);
  }
}

}  // namespace slipway::validator

#include "services/submitter/provisioning/areas.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace slipway::submitter::provisioning {
namespace {

constexpr char kJobs[] = "jobs";

Directory DirectoryOf(const std::string& name, const std::string& area, const v1::Mount& mount) {
  return {name, area, mount.sub_path() == "." ? "" : mount.sub_path(), mount.mount_path(),
          mount.read_only()};
}

const Storage* FindStorage(const TargetConfig& config, const std::string& name,
                           Violations& violations) {
  for (const Storage& storage : config.storages) {
    if (name.empty() || name == storage.name) return &storage;
  }
  const auto name_of = [](std::string* out, const Storage& one) { out->append(one.name); };
  violations.Add(
      config.storages.empty()
          ? MakeViolation("storage",
                          "this target has no storage; remove the section, or have the admin set "
                          "one up with --storage-root or --storages")
          : MakeViolation("storage.name",
                          absl::StrCat("there is no storage \"", name, "\"; this target has ",
                                       absl::StrJoin(config.storages, ", ", name_of))));
  return nullptr;
}

// One that the submitter can reach, if there is one, so that it can list the outputs.
const Storage& StorageForCode(const TargetConfig& config) {
  const auto reached = std::ranges::find_if(
      config.storages, [](const Storage& storage) { return !storage.local_path.empty(); });
  return reached == config.storages.end() ? config.storages.front() : *reached;
}

// Whether a pod's volume can begin at an area, so that the kubelet keeps links inside it. A claim
// is mounted whole, and an NFS path must exist beforehand.
bool MountsAreas(const Storage& storage) {
  return storage.kind == Volume::Kind::kHost ||
         (storage.kind == Volume::Kind::kNfs && !storage.local_path.empty());
}

// Where the kubelet cannot check for links, a running job could put one in after any check of the
// submitter's. So a path may pass only through directories that no job can have mounted for
// writing.
void RefuseUncheckable(const v1::StorageSpec& spec, const Storage& storage,
                       Violations& violations) {
  const auto refuse = [&](const char* name, const char* allowed) {
    violations.Add(MakeViolation(
        absl::StrCat("storage.", name, ".subPath"),
        absl::StrCat(
            "must be ", allowed, ", because storage \"", storage.name,
            "\" is mounted whole, and a link in a longer path could lead anywhere in it")));
  };
  const std::string& work = spec.work().sub_path();
  if (absl::StrContains(work, '/') || work == "." || work == kJobs) {
    refuse("work", "one name, and not \"jobs\"");
  }
  if (spec.job().sub_path() != kJobs) refuse("job", "\"jobs\"");
  if (storage.data_writable && spec.data().sub_path() != ".") refuse("data", "\".\"");
}

}  // namespace

Volume VolumeOf(const Storage& storage, const Directory& directory) {
  Volume volume{directory.name,       storage.kind,         storage.source,     storage.path,
                directory.FullPath(), directory.mount_path, directory.read_only};
  if (MountsAreas(storage)) {
    absl::StrAppend(&volume.path, absl::EndsWith(volume.path, "/") ? "" : "/", directory.area);
    volume.sub_path = directory.path;
  }
  return volume;
}

std::string Layout::LocalPathOf(const Directory& directory) const {
  return absl::StrCat(storage->local_path, "/", directory.FullPath());
}

std::string Layout::JobLocation() const {
  return storage->name.empty() ? LocalPathOf(job())
                               : absl::StrCat(storage->name, ":", job().FullPath());
}

Layout OwnLayout(const TargetConfig& config, const std::string& experiment_id) {
  return {&config.own_storage, {{.name = "job", .area = "work", .path = experiment_id}}};
}

std::optional<Layout> LayOut(const TargetConfig& config, const internal::v1::JobDirectory& job,
                             Violations& violations) {
  if (!job.has_storage() && !config.mounts_volumes) return OwnLayout(config, job.experiment_id());
  if (!job.has_storage() && (!job.with_code() || config.storages.empty())) return std::nullopt;
  const int before = violations.size();
  const std::string& owner = job.owner();
  if (owner.empty() || absl::StartsWith(owner, ".") || absl::StrContains(owner, '/')) {
    violations.Add(
        MakeViolation(job.has_storage() ? "storage" : "code",
                      absl::StrCat("the user name \"", owner, "\" cannot name a directory")));
    return std::nullopt;
  }
  const std::string home = "users/" + owner;
  if (!job.has_storage()) {
    return Layout{&StorageForCode(config),
                  {{"job", home, absl::StrCat(kJobs, "/", job.experiment_id()),
                    absl::StrCat(kMountedCodePath, "/current")}}};
  }

  const v1::StorageSpec& spec = job.storage();
  const Storage* storage = FindStorage(config, spec.name(), violations);
  if (storage == nullptr) return std::nullopt;
  if (!spec.data().read_only() && !storage->data_writable) {
    violations.Add(
        MakeViolation("storage.data.readOnly",
                      absl::StrCat("the admin has not made the data of storage \"", storage->name,
                                   "\" writable; write to the work or job directory")));
  }
  if (config.mounts_volumes && !MountsAreas(*storage)) {
    RefuseUncheckable(spec, *storage, violations);
  }
  if (violations.size() > before) return std::nullopt;

  Directory outputs = DirectoryOf("job", home, spec.job());
  absl::StrAppend(&outputs.path, outputs.path.empty() ? "" : "/", job.experiment_id());
  return Layout{storage,
                {DirectoryOf("work", home, spec.work()), DirectoryOf("data", "data", spec.data()),
                 std::move(outputs)}};
}

void Attach(const Layout& layout, bool mounts_volumes, Job& job) {
  const v1::ExperimentSpec& spec = job.plan.spec();
  for (const Directory& directory : layout.directories) {
    const std::string path = mounts_volumes ? directory.mount_path : layout.LocalPathOf(directory);
    if (mounts_volumes && spec.has_storage())
      job.mounts.storage.push_back(VolumeOf(*layout.storage, directory));
    for (Role& role : job.group.roles) {
      role.env_vars[absl::StrCat("SLIPWAY_", absl::AsciiStrToUpper(directory.name), "_DIR")] = path;
      if (&directory != &layout.job() || !spec.has_storage()) continue;
      role.env_vars.try_emplace("SUBMARINE_TENSORBOARD_LOG_DIR", path + "/tensorboard");
    }
  }
  if (mounts_volumes && spec.has_code()) job.mounts.code = VolumeOf(*layout.storage, layout.job());
}

}  // namespace slipway::submitter::provisioning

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

const Storage* FindStorage(const Catalog& catalog, const std::string& name,
                           Violations& violations) {
  for (const Storage& storage : catalog.storages) {
    if (name.empty() || name == storage.name) return &storage;
  }
  const auto name_of = [](std::string* out, const Storage& one) { out->append(one.name); };
  violations.Add(
      catalog.storages.empty()
          ? MakeViolation("storage",
                          "this target has no storage; remove the section, or have the admin set "
                          "one up with --storage-root or --storages")
          : MakeViolation("storage.name",
                          absl::StrCat("there is no storage \"", name, "\"; this target has ",
                                       absl::StrJoin(catalog.storages, ", ", name_of))));
  return nullptr;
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

std::optional<Layout> LayOut(const Catalog& catalog, const v1::StorageSpec& spec,
                             const std::string& owner, const std::string& experiment_id,
                             Violations& violations) {
  const int before = violations.size();
  const Storage* storage = FindStorage(catalog, spec.name(), violations);
  if (storage == nullptr) return std::nullopt;
  if (owner.empty() || absl::StartsWith(owner, ".") || absl::StrContains(owner, '/')) {
    violations.Add(MakeViolation(
        "storage", absl::StrCat("the user name \"", owner, "\" cannot name a directory")));
  }
  if (!spec.data().read_only() && !storage->data_writable) {
    violations.Add(
        MakeViolation("storage.data.readOnly",
                      absl::StrCat("the admin has not made the data of storage \"", storage->name,
                                   "\" writable; write to the work or job directory")));
  }
  if (!catalog.is_local() && !MountsAreas(*storage)) {
    RefuseUncheckable(spec, *storage, violations);
  }
  if (violations.size() > before) return std::nullopt;

  const std::string home = "users/" + owner;
  Directory job = DirectoryOf("job", home, spec.job());
  absl::StrAppend(&job.path, job.path.empty() ? "" : "/", experiment_id);
  return Layout{storage,
                {DirectoryOf("work", home, spec.work()), DirectoryOf("data", "data", spec.data()),
                 std::move(job)}};
}

void Attach(const Layout& layout, bool is_local, Job& job) {
  for (const Directory& directory : layout.directories) {
    const std::string path =
        is_local ? absl::StrCat(layout.storage->local_path, "/", directory.FullPath())
                 : directory.mount_path;
    if (!is_local) job.volumes.push_back(VolumeOf(*layout.storage, directory));
    for (Role& role : job.group.roles) {
      role.env_vars[absl::StrCat("SLIPWAY_", absl::AsciiStrToUpper(directory.name), "_DIR")] = path;
      if (&directory != &layout.job()) continue;
      role.env_vars.try_emplace("SUBMARINE_TENSORBOARD_LOG_DIR", path + "/tensorboard");
    }
  }
}

}  // namespace slipway::submitter::provisioning

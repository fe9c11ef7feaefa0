#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/wording.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"

namespace slipway::validator {
namespace {

constexpr size_t kMaxPathBytes = 1024;

// `path` with no empty or "." parts, and no slash at either end. It refuses what cannot be used.
std::string Tidy(const std::string& path, const std::string& field, Report& report) {
  std::vector<absl::string_view> parts = absl::StrSplit(path, '/', absl::SkipEmpty());
  std::erase(parts, ".");
  if (path.size() > kMaxPathBytes) {
    report.Refuse(field, OverLimit(path.size(), "bytes", kMaxPathBytes));
  } else if (std::ranges::any_of(path, absl::ascii_iscntrl)) {
    report.Refuse(field, Quote(path) + " holds a control character; remove it");
  } else if (std::ranges::count(parts, "..") > 0) {
    report.Refuse(field, Quote(path) + " holds \"..\"; write a path that only goes down");
  }
  return absl::StrJoin(parts, "/");
}

struct Defaults {
  const char* name;
  const char* sub_path;
  bool read_only;
};

void NormaliseMount(v1::Mount& mount, const Defaults& defaults, Report& report) {
  const std::string field = Path("storage", defaults.name);
  const std::string sub_field = Path(field, "subPath");
  if (absl::StartsWith(mount.sub_path(), "/")) {
    report.Refuse(sub_field, Quote(mount.sub_path()) +
                                 " is absolute; write a path within the storage, such as mnist/v2");
  }
  const std::string sub_path =
      Tidy(mount.sub_path().empty() ? defaults.sub_path : mount.sub_path(), sub_field, report);
  mount.set_sub_path(sub_path.empty() ? "." : sub_path);

  const std::string mount_field = Path(field, "mountPath");
  if (mount.mount_path().empty()) mount.set_mount_path(absl::StrCat("/", defaults.name));
  const std::string mount_path = Tidy(mount.mount_path(), mount_field, report);
  if (!absl::StartsWith(mount.mount_path(), "/") || mount_path.empty() ||
      absl::StrContains(mount_path, ':')) {
    report.Refuse(
        mount_field,
        absl::StrCat(Quote(mount.mount_path()),
                     " cannot be mounted on; write an absolute path with no colon, such as /",
                     defaults.name));
  }
  mount.set_mount_path("/" + mount_path);
  if (!mount.has_read_only()) mount.set_read_only(defaults.read_only);
}

void RefuseSamePlace(const char* name, const v1::Mount& mount, const char* other_name,
                     const v1::Mount& other, Report& report) {
  if (mount.mount_path() != other.mount_path()) return;
  report.Refuse(absl::StrCat("storage.", name, ".mountPath"),
                absl::StrCat(Quote(mount.mount_path()), " is also where ", other_name,
                             " is mounted; give each its own"));
}

}  // namespace

void NormaliseStorage(v1::ExperimentSpec& spec, Report& report) {
  if (!spec.has_storage()) return;
  v1::StorageSpec& storage = *spec.mutable_storage();
  CheckNameIfSet(NameKind::kFree, storage.name(), "storage.name", report);
  NormaliseMount(*storage.mutable_work(), {"work", "work", false}, report);
  NormaliseMount(*storage.mutable_data(), {"data", ".", true}, report);
  NormaliseMount(*storage.mutable_job(), {"job", "jobs", false}, report);
  RefuseSamePlace("data", storage.data(), "work", storage.work(), report);
  RefuseSamePlace("job", storage.job(), "work", storage.work(), report);
  RefuseSamePlace("job", storage.job(), "data", storage.data(), report);
}

}  // namespace slipway::validator

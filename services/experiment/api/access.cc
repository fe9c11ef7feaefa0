#include "services/experiment/api/access.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/records.h"

namespace slipway::experiment {

absl::Status RequireVisible(const Caller& caller, const Record& record) {
  if (record.deleted() || !caller.MaySee(record.experiment().spec().meta().namespace_())) {
    return NoSuchExperiment(record.experiment().id());
  }
  return absl::OkStatus();
}

absl::Status RequireChangeable(const Caller& caller, const Record& record) {
  RETURN_IF_ERROR(RequireVisible(caller, record));
  const v1::Experiment& experiment = record.experiment();
  const std::string& name_space = experiment.spec().meta().namespace_();
  RETURN_IF_ERROR(caller.Require(UserRole::kSubmitter, name_space));
  if (caller.user == experiment.owner() || caller.RoleIn(name_space) == UserRole::kAdmin) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat(experiment.id(), " belongs to ", experiment.owner(),
                   "; only they or an admin of \"", name_space, "\" may change it"));
}

absl::Status RequireOwnStorage(const Caller& caller, const std::string& owner,
                               const v1::ExperimentSpec& spec) {
  if (!spec.has_storage() || caller.user == owner || caller.IsServerAdmin()) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat("storage: the job would run in the directories of ", owner,
                   "; clone it, or have them update it"));
}

absl::Status RequireEnterable(const Caller& caller, const Record& record) {
  RETURN_IF_ERROR(RequireChangeable(caller, record));
  const v1::Experiment& experiment = record.experiment();
  const auto has_storage = [](const JobHome& home) { return home.has_storage(); };
  const bool reaches_storage = experiment.spec().has_storage() ||
                               std::ranges::any_of(record.dependency_homes(), has_storage);
  if (!reaches_storage || caller.user == experiment.owner() || caller.IsServerAdmin()) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat(experiment.id(), " has the directories of ", experiment.owner(),
                   "; only they or an admin of every namespace may run a command in it"));
}

absl::Status RequireSubmitter(const Caller& caller, const std::string& name_space) {
  absl::Status status = caller.Require(UserRole::kSubmitter, name_space);
  if (status.ok() || caller.HighestRole() < UserRole::kSubmitter) return status;
  return absl::PermissionDeniedError(
      absl::StrCat(status.message(), "; choose one with meta.namespace"));
}

}  // namespace slipway::experiment

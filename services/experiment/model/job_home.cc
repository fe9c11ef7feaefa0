#include "services/experiment/model/job_home.h"

namespace slipway::experiment {

JobHome HomeOf(const Record& record) {
  const v1::Experiment& experiment = record.experiment();
  JobHome home;
  home.set_target(record.target());
  home.set_experiment_id(record.resumed_ids().empty() ? experiment.id() : record.resumed_ids(0));
  home.set_owner(experiment.owner());
  if (experiment.spec().has_storage()) *home.mutable_storage() = experiment.spec().storage();
  home.set_with_code(experiment.spec().has_code());
  return home;
}

internal::v1::JobDirectory DirectoryOf(const JobHome& home) {
  internal::v1::JobDirectory directory;
  directory.set_experiment_id(home.experiment_id());
  directory.set_owner(home.owner());
  if (home.has_storage()) *directory.mutable_storage() = home.storage();
  directory.set_with_code(home.with_code());
  return directory;
}

}  // namespace slipway::experiment

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/record.pb.h"

// The steps of the lifecycle that replace a record's spec. See lifecycle.h.
namespace slipway::experiment {

// Drops what only its owner's commands may be handed.
void ForgetSecrets(Record& record);

// Notes that the record has a new spec, which came with `credentials`. Get never returns those, so
// a spec that has none keeps the stored ones.
void NextRevision(Record& record, v1::GitSource credentials);

// Whether an update may give it another target: its own has never been told of it.
bool MayChangeTarget(const Record& record);

// Whether `spec` differs from the record's in nothing but labels, annotations and tags.
bool OnlyRelabels(const Record& record, const v1::ExperimentSpec& spec);

// Replaces the spec and its warnings, for `user`. FAILED_PRECONDITION once the experiment is
// ending, unless it only relabels.
absl::StatusOr<Change> Update(Record& record, const std::string& user, v1::ExperimentSpec spec,
                              const google::protobuf::RepeatedPtrField<v1::Violation>& warnings,
                              absl::Time now);

absl::Status AlreadyFinished(const Record& record);

}  // namespace slipway::experiment

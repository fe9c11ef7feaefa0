#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/api/queues.h"
#include "services/experiment/api/write_gate.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"
#include "services/experiment/secrets/vault.h"
#include "services/experiment/store/store.h"
#include "services/experiment/targets/spec_checker.h"
#include "services/experiment/targets/target_curves.h"
#include "slipway/v1/experiment_service.pb.h"

namespace slipway::v1 {
class SubmitTemplateRequest;
}  // namespace slipway::v1

namespace slipway::experiment {

class Environments;
class Forms;

// What ExperimentService does, with no transport; experiment_service.proto has the contracts.
// Thread-safe. Writes wait for their commit.
class Experiments {
 public:
  Experiments(Store& store, NamespaceLimits limits, SpecChecker& checker, TargetCurves& curves,
              Queues& queues, Environments& environments, Forms& forms, const Vault& vault,
              WriteGate& write_gate)
      : store_(store),
        limits_(std::move(limits)),
        checker_(checker),
        curves_(curves),
        queues_(queues),
        environments_(environments),
        forms_(forms),
        vault_(vault),
        write_gate_(write_gate) {}

  using Result = absl::StatusOr<v1::Experiment>;

  Result Create(const Caller& caller, const v1::CreateExperimentRequest& request);
  Result Get(const Caller& caller, const v1::GetExperimentRequest& request);
  Result Update(const Caller& caller, const v1::UpdateExperimentRequest& request);
  Result Cancel(const Caller& caller, const v1::CancelExperimentRequest& request);
  Result Delete(const Caller& caller, const v1::DeleteExperimentRequest& request);
  Result Clone(const Caller& caller, const v1::CloneExperimentRequest& request);
  Result Resume(const Caller& caller, const v1::ResumeExperimentRequest& request);
  Result Submit(const Caller& caller, const v1::SubmitTemplateRequest& request);
  absl::StatusOr<v1::ListExperimentsResponse> List(const Caller& caller,
                                                   const v1::ListExperimentsRequest& request);
  absl::StatusOr<v1::ListAttemptsResponse> ListAttempts(const Caller& caller,
                                                        const v1::ListAttemptsRequest& request);

  absl::StatusOr<v1::ExperimentBatch> BatchCreate(const Caller& caller,
                                                  const v1::BatchCreateExperimentsRequest& batch);
  absl::StatusOr<v1::ExperimentBatch> BatchGet(const Caller& caller,
                                               const v1::BatchGetExperimentsRequest& request);
  absl::StatusOr<v1::ExperimentBatch> BatchCancel(const Caller& caller,
                                                  const v1::BatchCancelExperimentsRequest& request);

  // `request` with its attempt, role and index checked against `record`.
  absl::StatusOr<v1::StreamLogsRequest> ResolveLogs(const Record& record,
                                                    const v1::StreamLogsRequest& request);

  // NOT_FOUND for what the caller may not see, and for a tombstone.
  absl::StatusOr<Record> Find(const Caller& caller, const std::string& id);

  // A spec that the caller may submit.
  struct Validated {
    v1::ValidateSpecResponse verdict;
    std::optional<RequestKey> key;
  };

  absl::StatusOr<Validated> Validate(const Caller& caller,
                                     const v1::CreateExperimentRequest& request);
  // For a spec with a `sweep`: the record that each trial is made from, with no id and no attempt.
  // The first trial has been checked as a create would check it.
  absl::StatusOr<Record> DraftPattern(const Caller& caller,
                                      const v1::CreateExperimentRequest& request, Validated valid,
                                      const std::string& sweep_id);

 private:
  // The jobs of a batch by name, each with its id, owner, target and spec.
  using Siblings = std::multimap<std::string, Record>;

  // Create, from a `record` that holds what a request cannot give. `original` is that of a clone or
  // a resume.
  Result CreateFrom(const Caller& caller, const v1::CreateExperimentRequest& request, Record record,
                    const Record& original = {});
  // The record to store, which its target has checked. It keeps an id that it has.
  absl::StatusOr<Insertion> Draft(const Caller& caller, const v1::CreateExperimentRequest& request,
                                  const Validated& valid, Record record, const Record& original,
                                  const Siblings& siblings = {});
  // Gives `record` the dependencies that its spec names. An entry that `original` has too means
  // what it meant there.
  absl::Status ResolveDependencies(const Caller& caller, const Record& original,
                                   const Siblings& siblings, Record& record);
  absl::StatusOr<Record> FindDependency(const Caller& caller, const std::string& entry,
                                        const std::string& earlier_id, const Siblings& siblings);
  static absl::Status RefuseCycles(const std::vector<Insertion>& drafts);
  // Whether a job with the spec `after` on `target` would have the job directory of `before`.
  static absl::Status RequireSameDirectory(const Record& before, const std::string& target,
                                           const v1::ExperimentSpec& after);
  // As RecordStore's, past the write gate.
  absl::StatusOr<std::vector<RecordPtr>> InsertAll(std::vector<Insertion> drafts);
  // One for each job, without what the jobs of the batch share.
  absl::StatusOr<std::vector<v1::CreateExperimentRequest>> RequestsOf(
      const v1::BatchCreateExperimentsRequest& batch);
  static absl::StatusOr<Store::Mutation> CancellationFor(const std::string& reason);
  // The answer to a repeat of `key`, or nothing if this is its first use.
  std::optional<Result> Repeat(const Caller& caller, const RequestKey& key,
                               v1::ExperimentSpec spec);
  // Has the record's target check it, and adds the target's warnings.
  absl::Status CheckWithTarget(Record& record, bool dry_run);
  // A store that cannot be written cannot say so either.
  static void NoteTrouble(const absl::Status& trouble, v1::Experiment& experiment);
  // Its result lacks the earlier attempts.
  Result Mutate(const Caller& caller, const std::string& id, const Store::Mutation& mutation);
  // Adds why it waits at present, and for the full view the earlier attempts.
  Result Show(const Caller& caller, Result result, v1::View view = v1::VIEW_FULL);
  // Makes of `draft` what the update would, and has its queue and its target check that.
  absl::Status TryUpdate(const Caller& caller, const v1::ValidateSpecResponse& valid, bool dry_run,
                         Record& draft);
  // Whether an update to `spec` keeps what ties `record` to other experiments.
  static absl::Status CheckLinks(const Record& record, const v1::ExperimentSpec& spec);
  // Whether `record` may get the target and the priority of `meta`.
  absl::Status CheckUpdateWithQueues(const Caller& caller, const Record& record,
                                     const v1::Meta& meta);

  Store& store_;
  const NamespaceLimits limits_;
  SpecChecker& checker_;
  TargetCurves& curves_;
  Queues& queues_;
  Environments& environments_;
  Forms& forms_;
  const Vault& vault_;
  // Cancels and deletes go around it: they are what relieves a server.
  WriteGate& write_gate_;
};

}  // namespace slipway::experiment

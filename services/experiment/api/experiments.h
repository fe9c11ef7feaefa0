#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/auth/authenticator.h"
#include "services/experiment/api/queues.h"
#include "services/experiment/api/write_gate.h"
#include "services/experiment/scheduler/policy/namespace_limits.h"
#include "services/experiment/store/store.h"
#include "services/experiment/targets/spec_checker.h"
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
  Experiments(Store& store, NamespaceLimits limits, SpecChecker& checker, Queues& queues,
              Environments& environments, Forms& forms, WriteGate& write_gate)
      : store_(store),
        limits_(std::move(limits)),
        checker_(checker),
        queues_(queues),
        environments_(environments),
        forms_(forms),
        write_gate_(write_gate) {}

  using Result = absl::StatusOr<v1::Experiment>;

  Result Create(const Caller& caller, const v1::CreateExperimentRequest& request);
  Result Get(const Caller& caller, const v1::GetExperimentRequest& request);
  Result Update(const Caller& caller, const v1::UpdateExperimentRequest& request);
  Result Cancel(const Caller& caller, const v1::CancelExperimentRequest& request);
  Result Delete(const Caller& caller, const v1::DeleteExperimentRequest& request);
  Result Clone(const Caller& caller, const v1::CloneExperimentRequest& request);
  Result Submit(const Caller& caller, const v1::SubmitTemplateRequest& request);
  absl::StatusOr<v1::ListExperimentsResponse> List(const Caller& caller,
                                                   const v1::ListExperimentsRequest& request);
  absl::StatusOr<v1::ListAttemptsResponse> ListAttempts(const Caller& caller,
                                                        const v1::ListAttemptsRequest& request);

  // `request` with its attempt, role and index checked against `record`.
  absl::StatusOr<v1::StreamLogsRequest> ResolveLogs(const Record& record,
                                                    const v1::StreamLogsRequest& request);

  // NOT_FOUND for what the caller may not see, and for a tombstone.
  absl::StatusOr<Record> Find(const Caller& caller, const std::string& id);

 private:
  // Create, from a `record` that holds what a request cannot give. `original` is a clone's.
  Result CreateFrom(const Caller& caller, const v1::CreateExperimentRequest& request, Record record,
                    const v1::Experiment& original = {});
  // The rest of that, once the spec is `valid`. ALREADY_EXISTS if `key` has been used.
  Result Add(const Caller& caller, const v1::CreateExperimentRequest& request,
             const v1::ValidateSpecResponse& valid, Record record, const v1::Experiment& original,
             const std::optional<RequestKey>& key);
  // The answer to a repeat of `key`, or nothing if this is its first use.
  std::optional<Result> Repeat(const Caller& caller, const RequestKey& key,
                               v1::ExperimentSpec spec);
  // Has the record's target check it, and adds the target's warnings.
  absl::Status CheckWithTarget(Record& record, bool dry_run);
  // Its result lacks the earlier attempts.
  Result Mutate(const Caller& caller, const std::string& id, const Store::Mutation& mutation);
  // Adds the earlier attempts, and why it waits at present.
  Result Show(const Caller& caller, Result result);
  // Whether `record` may get the target and the priority of `meta`.
  absl::Status CheckUpdateWithQueues(const Caller& caller, const Record& record,
                                     const v1::Meta& meta);

  Store& store_;
  const NamespaceLimits limits_;
  SpecChecker& checker_;
  Queues& queues_;
  Environments& environments_;
  Forms& forms_;
  // Cancels and deletes go around it: they are what relieves a server.
  WriteGate& write_gate_;
};

}  // namespace slipway::experiment

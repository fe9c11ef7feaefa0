#include "services/experiment/api/experiment_service.h"

#include "common/base/status_macros.h"
#include "common/rpc/caller.h"
#include "common/rpc/status.h"
#include "services/experiment/api/log_relay.h"
#include "services/experiment/api/serve.h"
#include "slipway/v1/experiment_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

using Base = v1::ExperimentService::WithCallbackMethod_StreamLogs<v1::ExperimentService::Service>;

class ExperimentService : public Base {
 public:
  ExperimentService(const Authenticator& authenticator, Experiments& experiments,
                    const TargetLinks& targets)
      : authenticator_(authenticator), experiments_(experiments), submitters_(targets) {}

  grpc::Status CreateExperiment(grpc::ServerContext* context,
                                const v1::CreateExperimentRequest* request,
                                v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Create, *context, *request, *response);
  }

  grpc::Status GetExperiment(grpc::ServerContext* context, const v1::GetExperimentRequest* request,
                             v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Get, *context, *request, *response);
  }

  grpc::Status ListExperiments(grpc::ServerContext* context,
                               const v1::ListExperimentsRequest* request,
                               v1::ListExperimentsResponse* response) override {
    return Serve(authenticator_, experiments_, &Experiments::List, *context, *request, *response);
  }

  grpc::Status ListAttempts(grpc::ServerContext* context, const v1::ListAttemptsRequest* request,
                            v1::ListAttemptsResponse* response) override {
    return Serve(authenticator_, experiments_, &Experiments::ListAttempts, *context, *request,
                 *response);
  }

  grpc::Status UpdateExperiment(grpc::ServerContext* context,
                                const v1::UpdateExperimentRequest* request,
                                v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Update, *context, *request, *response);
  }

  grpc::Status CancelExperiment(grpc::ServerContext* context,
                                const v1::CancelExperimentRequest* request,
                                v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Cancel, *context, *request, *response);
  }

  grpc::Status DeleteExperiment(grpc::ServerContext* context,
                                const v1::DeleteExperimentRequest* request,
                                v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Delete, *context, *request, *response);
  }

  grpc::Status CloneExperiment(grpc::ServerContext* context,
                               const v1::CloneExperimentRequest* request,
                               v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Clone, *context, *request, *response);
  }

  grpc::Status ResumeExperiment(grpc::ServerContext* context,
                                const v1::ResumeExperimentRequest* request,
                                v1::Experiment* response) override {
    return Serve(authenticator_, experiments_, &Experiments::Resume, *context, *request, *response);
  }

  grpc::Status BatchCreateExperiments(grpc::ServerContext* context,
                                      const v1::BatchCreateExperimentsRequest* request,
                                      v1::ExperimentBatch* response) override {
    return Serve(authenticator_, experiments_, &Experiments::BatchCreate, *context, *request,
                 *response);
  }

  grpc::Status BatchGetExperiments(grpc::ServerContext* context,
                                   const v1::BatchGetExperimentsRequest* request,
                                   v1::ExperimentBatch* response) override {
    return Serve(authenticator_, experiments_, &Experiments::BatchGet, *context, *request,
                 *response);
  }

  grpc::Status BatchCancelExperiments(grpc::ServerContext* context,
                                      const v1::BatchCancelExperimentsRequest* request,
                                      v1::ExperimentBatch* response) override {
    return Serve(authenticator_, experiments_, &Experiments::BatchCancel, *context, *request,
                 *response);
  }

  grpc::ServerWriteReactor<v1::StreamLogsResponse>* StreamLogs(
      grpc::CallbackServerContext* context, const v1::StreamLogsRequest* request) override {
    const absl::StatusOr<LogRelay*> relay = Relay(*context, *request);
    return relay.ok() ? *relay : new LogRelay(ToGrpc(relay.status()));
  }

 private:
  absl::StatusOr<LogRelay*> Relay(const grpc::CallbackServerContext& context,
                                  const v1::StreamLogsRequest& request) {
    ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator_, context));
    ASSIGN_OR_RETURN(const Record record, experiments_.Find(caller, request.id()));
    ASSIGN_OR_RETURN(v1::StreamLogsRequest resolved, experiments_.ResolveLogs(record, request));
    ASSIGN_OR_RETURN(auto* const submitter, submitters_.Of(record.target()));
    return new LogRelay(context, *submitter, record.target(), std::move(resolved));
  }

  const Authenticator& authenticator_;
  Experiments& experiments_;
  Submitters<internal::v1::SubmitterService> submitters_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeExperimentService(const Authenticator& authenticator,
                                                     Experiments& experiments,
                                                     const TargetLinks& targets) {
  return std::make_shared<ExperimentService>(authenticator, experiments, targets);
}

}  // namespace slipway::experiment

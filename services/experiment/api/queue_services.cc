#include "services/experiment/api/queue_services.h"

#include "common/base/status_macros.h"
#include "services/experiment/api/serve.h"
#include "services/experiment/api/usage.h"
#include "slipway/v1/queue_service.grpc.pb.h"
#include "slipway/v1/target_service.grpc.pb.h"
#include "slipway/v1/usage_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

class QueueService : public v1::QueueService::Service {
 public:
  QueueService(const Authenticator& authenticator, Queues& queues)
      : authenticator_(authenticator), queues_(queues) {}

  grpc::Status ListQueues(grpc::ServerContext* context, const v1::ListQueuesRequest* request,
                          v1::ListQueuesResponse* response) override {
    return Serve(authenticator_, queues_, &Queues::List, *context, *request, *response);
  }

  grpc::Status GetQueue(grpc::ServerContext* context, const v1::GetQueueRequest* request,
                        v1::Queue* response) override {
    return Serve(authenticator_, queues_, &Queues::Get, *context, *request, *response);
  }

  grpc::Status UpdateQueue(grpc::ServerContext* context, const v1::UpdateQueueRequest* request,
                           v1::Queue* response) override {
    return Serve(authenticator_, queues_, &Queues::Update, *context, *request, *response);
  }

 private:
  const Authenticator& authenticator_;
  Queues& queues_;
};

class TargetService : public v1::TargetService::Service {
 public:
  TargetService(const Authenticator& authenticator, Queues& queues, Targets& targets)
      : authenticator_(authenticator), queues_(queues), targets_(targets) {}

  grpc::Status ListTargets(grpc::ServerContext* context, const v1::ListTargetsRequest* request,
                           v1::ListTargetsResponse* response) override {
    return Serve(authenticator_, *this, &TargetService::List, *context, *request, *response);
  }

  grpc::Status PauseTarget(grpc::ServerContext* context, const v1::PauseTargetRequest* request,
                           v1::Target* response) override {
    return Serve(authenticator_, *this,
                 &TargetService::Alter<Queues::TargetChange::kPause, v1::PauseTargetRequest>,
                 *context, *request, *response);
  }

  grpc::Status ResumeTarget(grpc::ServerContext* context, const v1::ResumeTargetRequest* request,
                            v1::Target* response) override {
    return Serve(authenticator_, *this,
                 &TargetService::Alter<Queues::TargetChange::kResume, v1::ResumeTargetRequest>,
                 *context, *request, *response);
  }

  grpc::Status RetireTarget(grpc::ServerContext* context, const v1::RetireTargetRequest* request,
                            v1::Target* response) override {
    return Serve(authenticator_, *this,
                 &TargetService::Alter<Queues::TargetChange::kRetire, v1::RetireTargetRequest>,
                 *context, *request, *response);
  }

 private:
  absl::StatusOr<v1::ListTargetsResponse> List(const Caller& caller,
                                               const v1::ListTargetsRequest& request) {
    ASSIGN_OR_RETURN(v1::ListTargetsResponse response, targets_.List(caller, request));
    for (v1::Target& target : *response.mutable_targets()) queues_.ShowState(target);
    return response;
  }

  template <Queues::TargetChange Kind, typename Request>
  absl::StatusOr<v1::Target> Alter(const Caller& caller, const Request& request) {
    RETURN_IF_ERROR(queues_.ChangeTarget(caller, request.name(), Kind));
    ASSIGN_OR_RETURN(v1::Target target, targets_.Describe(request.name()));
    queues_.ShowState(target);
    return target;
  }

  const Authenticator& authenticator_;
  Queues& queues_;
  Targets& targets_;
};

class UsageService : public v1::UsageService::Service {
 public:
  UsageService(const Authenticator& authenticator, QueueStore& store)
      : authenticator_(authenticator), reports_(store) {}

  grpc::Status GetUsage(grpc::ServerContext* context, const v1::GetUsageRequest* request,
                        v1::Usage* response) override {
    return Serve(authenticator_, reports_, &UsageReports::Get, *context, *request, *response);
  }

 private:
  const Authenticator& authenticator_;
  UsageReports reports_;
};

}  // namespace

std::vector<std::shared_ptr<grpc::Service>> MakeQueueServices(const Authenticator& authenticator,
                                                              Queues& queues, Targets& targets,
                                                              QueueStore& store) {
  return {std::make_shared<QueueService>(authenticator, queues),
          std::make_shared<TargetService>(authenticator, queues, targets),
          std::make_shared<UsageService>(authenticator, store)};
}

}  // namespace slipway::experiment

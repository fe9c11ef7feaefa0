#include "common/client/client.h"

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/mutex.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/client/retry_policy.h"
#include "common/rpc/link.h"
#include "common/rpc/status.h"
#include "common/spec/events.h"
#include "slipway/v1/environment_service.grpc.pb.h"
#include "slipway/v1/experiment_service.grpc.pb.h"
#include "slipway/v1/identity_service.grpc.pb.h"
#include "slipway/v1/inspection_service.grpc.pb.h"
#include "slipway/v1/metrics_service.grpc.pb.h"
#include "slipway/v1/output_service.grpc.pb.h"
#include "slipway/v1/queue_service.grpc.pb.h"
#include "slipway/v1/secret_service.grpc.pb.h"
#include "slipway/v1/snapshot_service.grpc.pb.h"
#include "slipway/v1/sweep_service.grpc.pb.h"
#include "slipway/v1/target_service.grpc.pb.h"
#include "slipway/v1/template_service.grpc.pb.h"
#include "slipway/v1/usage_service.grpc.pb.h"
#include "slipway/v1/watcher_service.grpc.pb.h"
#include "slipway/v1/webhook_service.grpc.pb.h"

namespace slipway::client {
namespace {

using Experiments = v1::ExperimentService::Stub;
using Templates = v1::TemplateService::Stub;
using Environments = v1::EnvironmentService::Stub;
using Sweeps = v1::SweepService::Stub;
using Inspection = v1::InspectionService::Stub;
using Watcher = v1::StatusWatcherService::Stub;
using Channel = std::shared_ptr<grpc::Channel>;

constexpr auto kCallTimeout = std::chrono::seconds(30);
// A silence that is worth telling.
constexpr absl::Duration kLongSilence = absl::Seconds(3);
constexpr size_t kRequestIdLength = 26;

void Sleep(absl::Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, absl::ToChronoNanoseconds(duration),
                                         [] { return false; });
}

void Advance(v1::StreamLogsRequest& request, const v1::StreamLogsResponse& response) {
  // By the time the stream is resumed, the latest attempt may be another.
  request.set_attempt(response.attempt());
  auto& positions = *request.mutable_after();
  const auto known = std::find_if(positions.begin(), positions.end(), [&](const auto& position) {
    return position.role() == response.role() && position.index() == response.index();
  });
  v1::LogPosition& position = known == positions.end() ? *positions.Add() : *known;
  position.set_role(response.role());
  position.set_index(response.index());
  position.set_offset(response.offset());
}

}  // namespace

class Client::Transport {
 public:
  enum class Repeat { kNever, kWhileTransient };

  explicit Transport(Options options) : options_(std::move(options)) {}

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, Repeat repeat = Repeat::kWhileTransient) {
    Response response;
    const Try once = [&](const Channel& channel, grpc::ClientContext& context, Outage&) {
      context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
      return (Stub(channel).*method)(&context, request, &response);
    };
    RETURN_IF_ERROR(Persist(&Route::experiments, Kind::kUnary, repeat, {}, once));
    return response;
  }

  // `on_response` moves `request` on, to where the stream would resume. It returns false once
  // nothing more can come.
  template <typename Stub, typename Request, typename Response, typename OnResponse>
  absl::Status Stream(Destination Route::*service,
                      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, const std::stop_token& stop,
                      const OnResponse& on_response, Repeat repeat = Repeat::kWhileTransient) {
    const Try once = [&](const Channel& channel, grpc::ClientContext& context, Outage& outage) {
      const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
      Stub stub(channel);
      const auto reader = (stub.*method)(&context, request);
      const absl::Time opened = absl::Now();
      bool more = true;
      for (Response response; reader->Read(&response);) {
        End(outage);
        more = on_response(response);
      }
      const grpc::Status status = reader->Finish();
      // A quiet log sends nothing, but a stream that stayed open was not part of an outage.
      if (absl::Now() - opened > absl::FromChrono(kCallTimeout)) outage.failures = 0;
      return more ? status : grpc::Status::OK;
    };
    return Persist(service, Kind::kStream, repeat, stop, once);
  }

  // For a call that cannot be made twice.
  absl::Status Converse(
      const std::function<grpc::Status(const Channel&, grpc::ClientContext&)>& conversation) {
    return Persist(&Route::experiments, Kind::kStream, Repeat::kNever, {},
                   [&](const Channel& channel, grpc::ClientContext& context, Outage&) {
                     return conversation(channel, context);
                   });
  }

 private:
  enum class Kind { kUnary, kStream };

  // The failures in a row of one call.
  struct Outage {
    int failures = 0;
    absl::Time since;
    bool reported = false;
    Backoff backoff{kRetryBackoff};
  };
  using Try = std::function<grpc::Status(const Channel&, grpc::ClientContext&, Outage&)>;

  absl::Status Persist(Destination Route::*service, Kind kind, Repeat repeat,
                       const std::stop_token& stop, const Try& once) {
    Outage outage;
    while (true) {
      const absl::Time began = absl::Now();
      absl::Status status = TryOnce(service, kind, once, outage);
      if (status.ok()) End(outage);
      const std::optional<absl::Duration> asked = OverloadDelay(status);
      if (asked) answered_ = true;
      if (!(asked || IsTransient(status)) || repeat == Repeat::kNever) return status;
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      if (++outage.failures == 1) outage.since = answered_ ? absl::Now() : began;
      if (absl::Now() - outage.since >= (answered_ ? options_.patience : options_.first_patience)) {
        return status;
      }
      if (answered_ && !outage.reported && options_.on_outage) {
        outage.reported = true;
        options_.on_outage(status);
      }
      Sleep(asked.value_or(absl::ZeroDuration()) + outage.backoff.Next(), stop);
      if (stop.stop_requested()) return absl::CancelledError("stopped");
    }
  }

  absl::Status TryOnce(Destination Route::*service, Kind kind, const Try& once, Outage& outage) {
    ASSIGN_OR_RETURN(const Route route, options_.router());
    const Destination& destination = route.*service;
    grpc::ClientContext context;
    if (!destination.token.empty()) {
      context.AddMetadata("authorization", "Bearer " + destination.token);
    }
    AddTraceContext(TraceContext::From(options_.traceparent, options_.tracestate), context);
    const Channel channel = ChannelTo(destination);
    std::atomic<bool> told_silence = false;
    std::jthread watchdog;
    if (options_.on_outage && !outage.reported) {
      watchdog = std::jthread([&](const std::stop_token& over) {
        Sleep(kLongSilence, over);
        // A stream may well be quiet, once it is connected.
        if (over.stop_requested() ||
            (kind == Kind::kStream && channel->GetState(false) == GRPC_CHANNEL_READY)) {
          return;
        }
        told_silence = true;
        options_.on_outage(absl::DeadlineExceededError(absl::StrCat(
            destination.address, " has not answered for ", absl::FormatDuration(kLongSilence))));
      });
    }
    absl::Status status = FromGrpc(once(channel, context, outage));
    watchdog = {};
    if (told_silence) options_.on_outage(absl::OkStatus());
    if (absl::IsUnavailable(status) && channel->GetState(false) != GRPC_CHANNEL_READY) {
      return absl::UnavailableError(
          absl::StrCat("cannot reach ", destination.address, ": ", status.message()));
    }
    if (absl::IsUnauthenticated(status)) {
      // A stream may outlast its token, whose file holds a newer one by then.
      ASSIGN_OR_RETURN(const Route now, options_.router());
      if ((now.*service).token != destination.token) {
        return absl::UnavailableError("the token has been renewed");
      }
    }
    return status;
  }

  void End(Outage& outage) {
    answered_ = true;
    if (outage.reported) options_.on_outage(absl::OkStatus());
    outage = {};
  }

  Channel ChannelTo(const Destination& destination) {
    const std::string& address = destination.address;
    const MutexLock lock(mutex_);
    if (!channels_.contains(address)) {
      // A route has two addresses, so with a third the server has moved.
      if (channels_.size() == 2) channels_.clear();
      channels_[address] =
          Dial(address, destination.authorities ? grpc::SslCredentials({*destination.authorities})
                                                : nullptr);
    }
    return channels_[address];
  }

  const Options options_;
  std::atomic<bool> answered_ = false;
  Mutex mutex_;
  std::map<std::string, Channel> channels_ ABSL_GUARDED_BY(mutex_);
};

Client::Client(Options options) : transport_(std::make_unique<Transport>(std::move(options))) {}

Client::~Client() = default;

absl::StatusOr<v1::Experiment> Client::Create(v1::CreateExperimentRequest request) {
  if (request.request_id().empty()) request.set_request_id(RandomName(kRequestIdLength));
  return transport_->Call(&Experiments::CreateExperiment, request);
}

absl::StatusOr<v1::Experiment> Client::Clone(v1::CloneExperimentRequest request) {
  if (request.request_id().empty()) request.set_request_id(RandomName(kRequestIdLength));
  return transport_->Call(&Experiments::CloneExperiment, request);
}

absl::StatusOr<v1::Experiment> Client::Get(const std::string& id) {
  v1::GetExperimentRequest request;
  request.set_id(id);
  return transport_->Call(&Experiments::GetExperiment, request);
}

absl::StatusOr<v1::ListAttemptsResponse> Client::ListAttempts(
    const v1::ListAttemptsRequest& request) {
  return transport_->Call(&Experiments::ListAttempts, request);
}

absl::StatusOr<v1::ListExperimentsResponse> Client::List(
    const v1::ListExperimentsRequest& request) {
  return transport_->Call(&Experiments::ListExperiments, request);
}

absl::StatusOr<v1::Experiment> Client::Cancel(const std::string& id, const std::string& reason) {
  v1::CancelExperimentRequest request;
  request.set_reason(reason);
  request.set_id(id);
  return transport_->Call(&Experiments::CancelExperiment, request);
}

absl::StatusOr<v1::Experiment> Client::Delete(const std::string& id) {
  v1::DeleteExperimentRequest request;
  request.set_id(id);
  return transport_->Call(&Experiments::DeleteExperiment, request);
}

absl::StatusOr<v1::Snapshot> Client::UploadSnapshot(const v1::UploadSnapshotRequest& request) {
  return transport_->Call(&v1::SnapshotService::Stub::UploadSnapshot, request);
}

absl::StatusOr<v1::ListOutputsResponse> Client::ListOutputs(const v1::ListOutputsRequest& request) {
  return transport_->Call(&v1::OutputService::Stub::ListOutputs, request);
}

absl::Status Client::DownloadOutput(
    const v1::DownloadOutputRequest& request,
    const std::function<absl::Status(const std::string&)>& on_piece) {
  std::stop_source stop;
  absl::Status taken;
  RETURN_IF_ERROR(transport_->Stream(
      &Route::experiments, &v1::OutputService::Stub::DownloadOutput, request, stop.get_token(),
      [&](const google::api::HttpBody& piece) {
        if (taken.ok()) taken = on_piece(piece.data());
        if (!taken.ok()) stop.request_stop();
        return taken.ok();
      },
      Transport::Repeat::kNever));
  return taken;
}

absl::StatusOr<v1::Metrics> Client::GetMetrics(const v1::GetMetricsRequest& request) {
  return transport_->Call(&v1::MetricsService::Stub::GetMetrics, request,
                          Transport::Repeat::kNever);
}

absl::StatusOr<v1::Experiment> Client::Update(const v1::UpdateExperimentRequest& request) {
  return transport_->Call(&Experiments::UpdateExperiment, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::Experiment> Client::Submit(v1::SubmitTemplateRequest request) {
  if (request.request_id().empty()) request.set_request_id(RandomName(kRequestIdLength));
  return transport_->Call(&Templates::SubmitTemplate, request);
}

absl::StatusOr<v1::Template> Client::Send(const v1::CreateTemplateRequest& request) {
  return transport_->Call(&Templates::CreateTemplate, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::Template> Client::Send(const v1::GetTemplateRequest& request) {
  return transport_->Call(&Templates::GetTemplate, request);
}

absl::StatusOr<v1::ListTemplatesResponse> Client::Send(const v1::ListTemplatesRequest& request) {
  return transport_->Call(&Templates::ListTemplates, request);
}

absl::StatusOr<v1::Template> Client::Send(const v1::UpdateTemplateRequest& request) {
  return transport_->Call(&Templates::UpdateTemplate, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::Template> Client::Send(const v1::DeleteTemplateRequest& request) {
  return transport_->Call(&Templates::DeleteTemplate, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::PreviewTemplateResponse> Client::Send(
    const v1::PreviewTemplateRequest& request) {
  return transport_->Call(&Templates::PreviewTemplate, request);
}

absl::StatusOr<v1::Environment> Client::Send(const v1::CreateEnvironmentRequest& request) {
  return transport_->Call(&Environments::CreateEnvironment, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::Environment> Client::Send(const v1::GetEnvironmentRequest& request) {
  return transport_->Call(&Environments::GetEnvironment, request);
}

absl::StatusOr<v1::ListEnvironmentsResponse> Client::Send(
    const v1::ListEnvironmentsRequest& request) {
  return transport_->Call(&Environments::ListEnvironments, request);
}

absl::StatusOr<v1::Environment> Client::Send(const v1::UpdateEnvironmentRequest& request) {
  return transport_->Call(&Environments::UpdateEnvironment, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::Environment> Client::Send(const v1::DeleteEnvironmentRequest& request) {
  return transport_->Call(&Environments::DeleteEnvironment, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::ListQueuesResponse> Client::Send(const v1::ListQueuesRequest& request) {
  return transport_->Call(&v1::QueueService::Stub::ListQueues, request);
}

absl::StatusOr<v1::Queue> Client::Send(const v1::GetQueueRequest& request) {
  return transport_->Call(&v1::QueueService::Stub::GetQueue, request);
}

absl::StatusOr<v1::Queue> Client::Send(const v1::UpdateQueueRequest& request) {
  return transport_->Call(&v1::QueueService::Stub::UpdateQueue, request);
}

absl::StatusOr<v1::Usage> Client::Send(const v1::GetUsageRequest& request) {
  return transport_->Call(&v1::UsageService::Stub::GetUsage, request);
}

absl::StatusOr<v1::ListTargetsResponse> Client::Send(const v1::ListTargetsRequest& request) {
  return transport_->Call(&v1::TargetService::Stub::ListTargets, request);
}

absl::StatusOr<v1::Target> Client::Send(const v1::PauseTargetRequest& request) {
  return transport_->Call(&v1::TargetService::Stub::PauseTarget, request);
}

absl::StatusOr<v1::Target> Client::Send(const v1::ResumeTargetRequest& request) {
  return transport_->Call(&v1::TargetService::Stub::ResumeTarget, request);
}

absl::StatusOr<v1::Target> Client::Send(const v1::RetireTargetRequest& request) {
  return transport_->Call(&v1::TargetService::Stub::RetireTarget, request);
}

absl::StatusOr<v1::ExperimentBatch> Client::Send(v1::BatchCreateExperimentsRequest request) {
  if (!request.text().empty() && request.request_id().empty()) {
    request.set_request_id(RandomName(kRequestIdLength));
  }
  for (v1::CreateExperimentRequest& one : *request.mutable_requests()) {
    if (one.request_id().empty()) one.set_request_id(RandomName(kRequestIdLength));
  }
  return transport_->Call(&Experiments::BatchCreateExperiments, request);
}

absl::StatusOr<v1::ExperimentBatch> Client::Send(const v1::BatchGetExperimentsRequest& request) {
  return transport_->Call(&Experiments::BatchGetExperiments, request);
}

absl::StatusOr<v1::ExperimentBatch> Client::Send(const v1::BatchCancelExperimentsRequest& request) {
  return transport_->Call(&Experiments::BatchCancelExperiments, request);
}

absl::StatusOr<v1::Secret> Client::Send(const v1::CreateSecretRequest& request) {
  return transport_->Call(&v1::SecretService::Stub::CreateSecret, request,
                          Transport::Repeat::kNever);
}

absl::StatusOr<v1::Secret> Client::Send(const v1::GetSecretRequest& request) {
  return transport_->Call(&v1::SecretService::Stub::GetSecret, request);
}

absl::StatusOr<v1::ListSecretsResponse> Client::Send(const v1::ListSecretsRequest& request) {
  return transport_->Call(&v1::SecretService::Stub::ListSecrets, request);
}

absl::StatusOr<v1::Secret> Client::Send(const v1::UpdateSecretRequest& request) {
  return transport_->Call(&v1::SecretService::Stub::UpdateSecret, request,
                          Transport::Repeat::kNever);
}

absl::StatusOr<v1::Secret> Client::Send(const v1::DeleteSecretRequest& request) {
  return transport_->Call(&v1::SecretService::Stub::DeleteSecret, request,
                          Transport::Repeat::kNever);
}

absl::StatusOr<v1::Webhook> Client::Send(const v1::CreateWebhookRequest& request) {
  const bool repeats = request.validate_only() || !request.experiment_id().empty();
  return transport_->Call(&v1::WebhookService::Stub::CreateWebhook, request,
                          repeats ? Transport::Repeat::kWhileTransient : Transport::Repeat::kNever);
}

absl::StatusOr<v1::Webhook> Client::Send(const v1::GetWebhookRequest& request) {
  return transport_->Call(&v1::WebhookService::Stub::GetWebhook, request);
}

absl::StatusOr<v1::ListWebhooksResponse> Client::Send(const v1::ListWebhooksRequest& request) {
  return transport_->Call(&v1::WebhookService::Stub::ListWebhooks, request);
}

absl::StatusOr<v1::Webhook> Client::Send(const v1::UpdateWebhookRequest& request) {
  return transport_->Call(&v1::WebhookService::Stub::UpdateWebhook, request,
                          Transport::Repeat::kNever);
}

absl::StatusOr<v1::Webhook> Client::Send(const v1::DeleteWebhookRequest& request) {
  return transport_->Call(&v1::WebhookService::Stub::DeleteWebhook, request,
                          Transport::Repeat::kNever);
}

absl::StatusOr<v1::Experiment> Client::Send(v1::ResumeExperimentRequest request) {
  if (request.request_id().empty()) request.set_request_id(RandomName(kRequestIdLength));
  return transport_->Call(&Experiments::ResumeExperiment, request);
}

absl::StatusOr<v1::Sweep> Client::Send(v1::CreateSweepRequest request) {
  if (request.request_id().empty()) request.set_request_id(RandomName(kRequestIdLength));
  return transport_->Call(&Sweeps::CreateSweep, request);
}

absl::StatusOr<v1::Sweep> Client::Send(const v1::GetSweepRequest& request) {
  return transport_->Call(&Sweeps::GetSweep, request);
}

absl::StatusOr<v1::ListSweepsResponse> Client::Send(const v1::ListSweepsRequest& request) {
  return transport_->Call(&Sweeps::ListSweeps, request);
}

absl::StatusOr<v1::ListTrialsResponse> Client::Send(const v1::ListTrialsRequest& request) {
  return transport_->Call(&Sweeps::ListTrials, request);
}

absl::StatusOr<v1::Sweep> Client::Send(const v1::CancelSweepRequest& request) {
  return transport_->Call(&Sweeps::CancelSweep, request);
}

absl::StatusOr<v1::Sweep> Client::Send(const v1::DeleteSweepRequest& request) {
  return transport_->Call(&Sweeps::DeleteSweep, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::ResourceUseReport> Client::Send(const v1::GetResourceUseRequest& request) {
  return transport_->Call(&Inspection::GetResourceUse, request, Transport::Repeat::kNever);
}

absl::StatusOr<v1::StackReport> Client::Send(const v1::GetStacksRequest& request) {
  return transport_->Call(&Inspection::GetStacks, request, Transport::Repeat::kNever);
}

absl::StatusOr<int> Client::Exec(const v1::ExecRequest& first, const ExecInput& input,
                                 const std::stop_token& stop,
                                 const std::function<void(const v1::ExecResponse&)>& on_output) {
  std::optional<int> exit_code;
  RETURN_IF_ERROR(transport_->Converse([&](const Channel& channel, grpc::ClientContext& context) {
    const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
    Inspection stub(channel);
    const auto stream = stub.Exec(&context);
    std::jthread feeder([&](const std::stop_token& over) {
      std::optional<v1::ExecRequest> next = first;
      while (next && stream->Write(*next)) next = input(over);
      stream->WritesDone();
    });
    for (v1::ExecResponse response; stream->Read(&response);) {
      on_output(response);
      if (response.has_exit_code()) exit_code = response.exit_code();
    }
    feeder = {};
    return stream->Finish();
  }));
  if (!exit_code) return absl::UnavailableError("the command's exit code did not arrive");
  return *exit_code;
}

absl::StatusOr<v1::Me> Client::Send(const v1::GetMeRequest& request) {
  return transport_->Call(&v1::IdentityService::Stub::GetMe, request);
}

absl::StatusOr<v1::SignIn> Client::Send(const v1::GetSignInRequest& request) {
  return transport_->Call(&v1::IdentityService::Stub::GetSignIn, request);
}

absl::Status Client::Watch(v1::WatchExperimentsRequest request, const std::stop_token& stop,
                           const std::function<void(const v1::Event&)>& on_event) {
  const auto on_response = [&](const v1::WatchExperimentsResponse& response) {
    bool ended = false;
    for (const v1::Event& event : response.events()) {
      on_event(event);
      ended = IsLastStep(event);
    }
    request.set_after_sequence(response.sequence());
    return request.experiment_id().empty() || !ended;
  };
  return transport_->Stream(&Route::watcher, &Watcher::WatchExperiments, request, stop,
                            on_response);
}

absl::Status Client::StreamLogs(
    v1::StreamLogsRequest request, const std::stop_token& stop,
    const std::function<void(const v1::StreamLogsResponse&)>& on_lines) {
  const auto on_response = [&](const v1::StreamLogsResponse& response) {
    on_lines(response);
    Advance(request, response);
    return true;
  };
  return transport_->Stream(&Route::experiments, &Experiments::StreamLogs, request, stop,
                            on_response);
}

}  // namespace slipway::client

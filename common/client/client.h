#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/client/route.h"
#include "slipway/v1/environment_service.pb.h"
#include "slipway/v1/experiment_service.pb.h"
#include "slipway/v1/identity_service.pb.h"
#include "slipway/v1/inspection_service.pb.h"
#include "slipway/v1/metrics_service.pb.h"
#include "slipway/v1/output_service.pb.h"
#include "slipway/v1/queue_service.pb.h"
#include "slipway/v1/secret_service.pb.h"
#include "slipway/v1/snapshot_service.pb.h"
#include "slipway/v1/sweep_service.pb.h"
#include "slipway/v1/target_service.pb.h"
#include "slipway/v1/template_service.pb.h"
#include "slipway/v1/usage_service.pb.h"
#include "slipway/v1/watcher_service.pb.h"
#include "slipway/v1/webhook_service.pb.h"

namespace slipway::client {

// Slipway's public API. Calls block, ride out a restart of the server, and may be made from any
// thread.
class Client {
 public:
  struct Options {
    Router router;
    // How long a call is tried before the server has ever answered: the address may be wrong.
    absl::Duration first_patience = absl::Seconds(3);
    // How long an outage is ridden out after that.
    absl::Duration patience = absl::Seconds(30);
    // Told the cause when a call meets an outage, and OK when it gets through. A call that
    // has had no answer for a few seconds is told as DEADLINE_EXCEEDED, on another thread, and with
    // OK once that try is over. May be empty.
    std::function<void(const absl::Status&)> on_outage;
    // The W3C trace context of every call. They may be empty.
    std::string traceparent;
    std::string tracestate;
  };

  explicit Client(Options options);
  ~Client();

  // These two make up a request id if there is none, so a repeat never runs a job twice.
  absl::StatusOr<v1::Experiment> Create(v1::CreateExperimentRequest request);
  absl::StatusOr<v1::Experiment> Clone(v1::CloneExperimentRequest request);

  absl::StatusOr<v1::Experiment> Get(const std::string& id);
  absl::StatusOr<v1::ListExperimentsResponse> List(const v1::ListExperimentsRequest& request);
  absl::StatusOr<v1::ListAttemptsResponse> ListAttempts(const v1::ListAttemptsRequest& request);
  absl::StatusOr<v1::Experiment> Cancel(const std::string& id, const std::string& reason = "");
  absl::StatusOr<v1::Experiment> Delete(const std::string& id);

  absl::StatusOr<v1::Snapshot> UploadSnapshot(const v1::UploadSnapshotRequest& request);

  absl::StatusOr<v1::ListOutputsResponse> ListOutputs(const v1::ListOutputsRequest& request);
  // Hands over the file piece by piece, until `on_piece` fails. A broken stream is an error.
  absl::Status DownloadOutput(const v1::DownloadOutputRequest& request,
                              const std::function<absl::Status(const std::string&)>& on_piece);

  // Tried only once, so that what shows them need not wait for a submitter that is away.
  absl::StatusOr<v1::Metrics> GetMetrics(const v1::GetMetricsRequest& request);

  // Tried only once: a repeat could undo someone else's update.
  absl::StatusOr<v1::Experiment> Update(const v1::UpdateExperimentRequest& request);

  // Submits a template, with a request id made up as for Create.
  absl::StatusOr<v1::Experiment> Submit(v1::SubmitTemplateRequest request);

  // The other calls on templates and environments. Those that write are tried only once.
  absl::StatusOr<v1::Template> Send(const v1::CreateTemplateRequest& request);
  absl::StatusOr<v1::Template> Send(const v1::GetTemplateRequest& request);
  absl::StatusOr<v1::ListTemplatesResponse> Send(const v1::ListTemplatesRequest& request);
  absl::StatusOr<v1::Template> Send(const v1::UpdateTemplateRequest& request);
  absl::StatusOr<v1::Template> Send(const v1::DeleteTemplateRequest& request);
  absl::StatusOr<v1::PreviewTemplateResponse> Send(const v1::PreviewTemplateRequest& request);
  absl::StatusOr<v1::Environment> Send(const v1::CreateEnvironmentRequest& request);
  absl::StatusOr<v1::Environment> Send(const v1::GetEnvironmentRequest& request);
  absl::StatusOr<v1::ListEnvironmentsResponse> Send(const v1::ListEnvironmentsRequest& request);
  absl::StatusOr<v1::Environment> Send(const v1::UpdateEnvironmentRequest& request);
  absl::StatusOr<v1::Environment> Send(const v1::DeleteEnvironmentRequest& request);

  // Queues, targets and the account of use.
  absl::StatusOr<v1::ListQueuesResponse> Send(const v1::ListQueuesRequest& request);
  absl::StatusOr<v1::Queue> Send(const v1::GetQueueRequest& request);
  absl::StatusOr<v1::Queue> Send(const v1::UpdateQueueRequest& request);
  absl::StatusOr<v1::Usage> Send(const v1::GetUsageRequest& request);
  absl::StatusOr<v1::ListTargetsResponse> Send(const v1::ListTargetsRequest& request);
  absl::StatusOr<v1::Target> Send(const v1::PauseTargetRequest& request);
  absl::StatusOr<v1::Target> Send(const v1::ResumeTargetRequest& request);
  absl::StatusOr<v1::Target> Send(const v1::RetireTargetRequest& request);

  // Batches. Request ids are made up as for Create.
  absl::StatusOr<v1::ExperimentBatch> Send(v1::BatchCreateExperimentsRequest request);
  absl::StatusOr<v1::ExperimentBatch> Send(const v1::BatchGetExperimentsRequest& request);
  absl::StatusOr<v1::ExperimentBatch> Send(const v1::BatchCancelExperimentsRequest& request);

  // Secrets and webhooks. Calls that write are tried only once, but for a dry run, and the create
  // of one experiment's webhook, whose repeat is ALREADY_EXISTS.
  absl::StatusOr<v1::Secret> Send(const v1::CreateSecretRequest& request);
  absl::StatusOr<v1::Secret> Send(const v1::GetSecretRequest& request);
  absl::StatusOr<v1::ListSecretsResponse> Send(const v1::ListSecretsRequest& request);
  absl::StatusOr<v1::Secret> Send(const v1::UpdateSecretRequest& request);
  absl::StatusOr<v1::Secret> Send(const v1::DeleteSecretRequest& request);
  absl::StatusOr<v1::Webhook> Send(const v1::CreateWebhookRequest& request);
  absl::StatusOr<v1::Webhook> Send(const v1::GetWebhookRequest& request);
  absl::StatusOr<v1::ListWebhooksResponse> Send(const v1::ListWebhooksRequest& request);
  absl::StatusOr<v1::Webhook> Send(const v1::UpdateWebhookRequest& request);
  absl::StatusOr<v1::Webhook> Send(const v1::DeleteWebhookRequest& request);

  // Request ids are made up as for Create.
  absl::StatusOr<v1::Experiment> Send(v1::ResumeExperimentRequest request);
  absl::StatusOr<v1::Sweep> Send(v1::CreateSweepRequest request);
  absl::StatusOr<v1::Sweep> Send(const v1::GetSweepRequest& request);
  absl::StatusOr<v1::ListSweepsResponse> Send(const v1::ListSweepsRequest& request);
  absl::StatusOr<v1::ListTrialsResponse> Send(const v1::ListTrialsRequest& request);
  absl::StatusOr<v1::Sweep> Send(const v1::CancelSweepRequest& request);
  absl::StatusOr<v1::Sweep> Send(const v1::DeleteSweepRequest& request);

  absl::StatusOr<v1::ResourceUseReport> Send(const v1::GetResourceUseRequest& request);
  absl::StatusOr<v1::StackReport> Send(const v1::GetStacksRequest& request);

  // Gives a command's next piece of input, or nothing at its end or once a stop is requested.
  using ExecInput = std::function<std::optional<v1::ExecRequest>(const std::stop_token&)>;
  // Runs a command in a replica, and returns its exit code. It is tried only once. `input` is
  // called on another thread.
  absl::StatusOr<int> Exec(const v1::ExecRequest& first, const ExecInput& input,
                           const std::stop_token& stop,
                           const std::function<void(const v1::ExecResponse&)>& on_output);

  absl::StatusOr<v1::Me> Send(const v1::GetMeRequest& request);
  absl::StatusOr<v1::SignIn> Send(const v1::GetSignInRequest& request);

  // A broken stream is resumed where it broke, so the callback sees everything once and in order.
  // Both return when the stream ends, or with CANCELLED once `stop` is requested.
  absl::Status Watch(v1::WatchExperimentsRequest request, const std::stop_token& stop,
                     const std::function<void(const v1::Event&)>& on_event);
  absl::Status StreamLogs(v1::StreamLogsRequest request, const std::stop_token& stop,
                          const std::function<void(const v1::StreamLogsResponse&)>& on_lines);

 private:
  class Transport;
  std::unique_ptr<Transport> transport_;
};

}  // namespace slipway::client

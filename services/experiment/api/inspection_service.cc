#include "services/experiment/api/inspection_service.h"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "common/base/audit_log.h"
#include "common/base/text.h"
#include "common/base/wording.h"
#include "common/rpc/call.h"
#include "common/rpc/duplex_call.h"
#include "common/spec/names.h"
#include "services/experiment/api/access.h"
#include "services/experiment/api/call_limit.h"
#include "services/experiment/api/serve.h"
#include "services/experiment/model/record_state.h"
#include "slipway/internal/v1/inspection_source_service.grpc.pb.h"
#include "slipway/v1/inspection_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

using Inspections = internal::v1::InspectionSourceService;
using PublicExec = DuplexCall<v1::ExecRequest, v1::ExecResponse>;
using ExecStream = grpc::ClientReaderWriter<internal::v1::ExecInAttemptRequest, v1::ExecResponse>;

constexpr char kInspected[] = "the job's processes";

absl::Status RequireLaunched(const Record& record) {
  if (HasOpenAttempt(record) && !record.queued()) return absl::OkStatus();
  const v1::ExperimentStatus& status = record.experiment().status();
  return absl::FailedPreconditionError(absl::StrCat("no replica of ", record.experiment().id(),
                                                    " is running: it is ",
                                                    PhaseWord(status.phase())));
}

absl::Status CheckCommand(const v1::ExecRequest& request) {
  // On Kubernetes it travels in a URL.
  constexpr size_t kMaxBytes = 64 << 10;
  size_t bytes = 0;
  for (const std::string& word : request.command()) {
    if (absl::StrContains(word, '\0')) return BadRequest("command", "holds a NUL character");
    bytes += word.size() + 1;
  }
  if (bytes > kMaxBytes) return BadRequest("command", OverLimit(bytes, "bytes", kMaxBytes));
  if (request.command().empty() || !request.command(0).empty()) return absl::OkStatus();
  return BadRequest("command", "names no program");
}

// Before it runs: the line of the call comes only at its end, which a crash may keep from coming.
void AuditStart(const Caller& caller, const Record& record, const v1::ExecRequest& request) {
  constexpr size_t kMaxBytes = 2000;
  log::Audit({{"user", caller.user},
              {"action", "StartExec"},
              {"resource", record.experiment().id()},
              {"namespace", record.experiment().spec().meta().namespace_()},
              {"replica", Abridge(request.replica(), kMaxBytes)},
              {"command", Abridge(absl::StrJoin(request.command(), " "), kMaxBytes)},
              {"outcome", "OK"},
              {"request_id", Trace::Current().request_id}});
}

// Until the command has ended, or the caller has left.
void RelayResponses(ExecStream& stream, grpc::ClientContext& context,
                    absl::FunctionRef<bool(const v1::ExecResponse&)> write) {
  for (v1::ExecResponse response; stream.Read(&response);) {
    if (!write(response)) context.TryCancel();
  }
}

class InspectionService
    : public v1::InspectionService::WithCallbackMethod_Exec<v1::InspectionService::Service> {
 public:
  InspectionService(const Authenticator& authenticator, Experiments& experiments,
                    const TargetLinks& targets, prometheus::Gauge& sessions)
      : authenticator_(authenticator),
        experiments_(experiments),
        submitters_(targets),
        execs_("commands running in jobs", /*most=*/128, /*most_of_user=*/32, &sessions) {}

  grpc::Status GetResourceUse(grpc::ServerContext* context,
                              const v1::GetResourceUseRequest* request,
                              v1::ResourceUseReport* response) override {
    return Serve(authenticator_, *this, &InspectionService::Measure, *context, *request, *response);
  }

  grpc::Status GetStacks(grpc::ServerContext* context, const v1::GetStacksRequest* request,
                         v1::StackReport* response) override {
    return Serve(authenticator_, *this, &InspectionService::Dump, *context, *request, *response);
  }

  grpc::Status RunCommand(grpc::ServerContext* context, const v1::RunCommandRequest* request,
                          grpc::ServerWriter<v1::ExecResponse>* writer) override {
    return ToGrpc(Run(*context, *request, *writer));
  }

  grpc::ServerBidiReactor<v1::ExecRequest, v1::ExecResponse>* Exec(
      grpc::CallbackServerContext* context) override {
    const absl::StatusOr<Caller> caller = Identify(authenticator_, *context);
    if (!caller.ok()) return PublicExec::Refuse(caller.status());
    const absl::StatusOr<CallLimit::Pass> pass = execs_.Enter(caller->user);
    if (!pass.ok()) return PublicExec::Refuse(pass.status());
    const std::shared_ptr<grpc::ClientContext> onward =
        grpc::ClientContext::FromCallbackServerContext(*context);
    return PublicExec::Start([this, caller = *caller, pass = *pass, onward](PublicExec& call) {
      return Converse(caller, *onward, call);
    });
  }

 private:
  struct Begun {
    std::string target;
    std::unique_ptr<ExecStream> stream;

    absl::Status Finish() const {
      return ExplainAbsence(FromGrpc(stream->Finish()), target, kInspected);
    }
  };

  template <typename Response>
  absl::StatusOr<Response> Inspect(const Caller& caller, const std::string& id,
                                   grpc::Status (Inspections::Stub::*method)(
                                       grpc::ClientContext*,
                                       const internal::v1::InspectAttemptRequest&, Response*)) {
    ASSIGN_OR_RETURN(const Record record, experiments_.Find(caller, id));
    RETURN_IF_ERROR(RequireLaunched(record));
    ASSIGN_OR_RETURN(const CallLimit::Pass pass, probes_.Enter(caller.user));
    ASSIGN_OR_RETURN(auto* const submitter, submitters_.Of(record.target()));
    internal::v1::InspectAttemptRequest request;
    request.set_experiment_id(id);
    request.set_attempt(LastAttempt(record).number());
    absl::StatusOr<Response> response = Call(*submitter, method, request, absl::Minutes(1));
    RETURN_IF_ERROR(ExplainAbsence(response.status(), record.target(), kInspected));
    return response;
  }

  absl::StatusOr<v1::ResourceUseReport> Measure(const Caller& caller,
                                                const v1::GetResourceUseRequest& request) {
    return Inspect(caller, request.id(), &Inspections::Stub::MeasureAttempt);
  }

  absl::StatusOr<v1::StackReport> Dump(const Caller& caller, const v1::GetStacksRequest& request) {
    return Inspect(caller, request.id(), &Inspections::Stub::DumpStacks);
  }

  absl::StatusOr<Begun> BeginExec(const Caller& caller, v1::ExecRequest request,
                                  grpc::ClientContext& context) {
    ASSIGN_OR_RETURN(const Record record, experiments_.Find(caller, request.id()));
    RETURN_IF_ERROR(RequireEnterable(caller, record));
    RETURN_IF_ERROR(CheckCommand(request));
    RETURN_IF_ERROR(RequireLaunched(record));
    ASSIGN_OR_RETURN(auto* const submitter, submitters_.Of(record.target()));
    AuditStart(caller, record, request);
    submitter->link().Authorize(context, Trace::Current());
    Begun begun{record.target(), (*submitter)->ExecInAttempt(&context)};
    internal::v1::ExecInAttemptRequest first;
    *first.mutable_request() = std::move(request);
    first.set_attempt(LastAttempt(record).number());
    first.set_user(caller.user);
    begun.stream->Write(first);
    return begun;
  }

  absl::Status Run(const grpc::ServerContext& context, const v1::RunCommandRequest& request,
                   grpc::ServerWriter<v1::ExecResponse>& writer) {
    ASSIGN_OR_RETURN(const Caller caller, Identify(authenticator_, context));
    ASSIGN_OR_RETURN(const CallLimit::Pass pass, execs_.Enter(caller.user));
    v1::ExecRequest first;
    first.set_id(request.id());
    first.set_replica(request.replica());
    *first.mutable_command() = request.command();
    first.set_input(request.input());
    const auto onward = grpc::ClientContext::FromServerContext(context);
    ASSIGN_OR_RETURN(const Begun begun, BeginExec(caller, std::move(first), *onward));
    begun.stream->WritesDone();
    RelayResponses(*begun.stream, *onward,
                   [&writer](const auto& one) { return writer.Write(one); });
    return begun.Finish();
  }

  absl::Status Converse(const Caller& caller, grpc::ClientContext& onward, PublicExec& call) {
    std::optional<v1::ExecRequest> first = call.Read();
    if (!first) return BadRequest("id", "is required");
    ASSIGN_OR_RETURN(const Begun begun, BeginExec(caller, *std::move(first), onward));
    call.OnCallerGone([&onward] { onward.TryCancel(); });
    std::thread input([&call, &stream = *begun.stream] {
      internal::v1::ExecInAttemptRequest next;
      while (std::optional<v1::ExecRequest> request = call.Read()) {
        *next.mutable_request() = *std::move(request);
        if (!stream.Write(next)) return;
      }
      stream.WritesDone();
    });
    RelayResponses(*begun.stream, onward, [&call](const auto& one) { return call.Write(one); });
    call.StopReading();
    input.join();
    call.OnCallerGone(nullptr);
    return begun.Finish();
  }

  const Authenticator& authenticator_;
  Experiments& experiments_;
  Submitters<Inspections> submitters_;
  // Each holds threads here and in a submitter.
  CallLimit probes_{"looks into jobs under way", /*most=*/32, /*most_of_user=*/16};
  CallLimit execs_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeInspectionService(const Authenticator& authenticator,
                                                     Experiments& experiments,
                                                     const TargetLinks& targets,
                                                     prometheus::Registry& metrics) {
  prometheus::Gauge& sessions = prometheus::BuildGauge()
                                    .Name("slipway_exec_sessions")
                                    .Help("Commands and terminals that are open in jobs.")
                                    .Register(metrics)
                                    .Add({});
  return std::make_shared<InspectionService>(authenticator, experiments, targets, sessions);
}

}  // namespace slipway::experiment

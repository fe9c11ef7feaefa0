#include "services/submitter/api/inspection_source.h"

#include <algorithm>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/rpc/caller.h"
#include "common/rpc/duplex_call.h"
#include "common/spec/names.h"
#include "services/submitter/core/summary.h"
#include "slipway/internal/v1/inspection_source_service.grpc.pb.h"

namespace slipway::submitter {
namespace {

using Inspection = internal::v1::InspectionSourceService;
using ExecCall = DuplexCall<internal::v1::ExecInAttemptRequest, v1::ExecResponse>;

TerminalSize SizeOf(const v1::TerminalSize& size) {
  constexpr uint32_t kLargest = 0xFFFF;
  return {static_cast<int>(std::min(size.rows(), kLargest)),
          static_cast<int>(std::min(size.columns(), kLargest))};
}

ExecCommand CommandOf(const internal::v1::ExecInAttemptRequest& first) {
  const v1::ExecRequest& request = first.request();
  ExecCommand command{.argv = {request.command().begin(), request.command().end()},
                      .user = first.user()};
  if (command.argv.empty()) {
    command.argv = {"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"};
  }
  if (request.has_terminal()) command.terminal = SizeOf(request.terminal());
  return command;
}

absl::StatusOr<v1::Replica> ChooseReplica(const RunningAttempt& attempt, const std::string& name) {
  std::vector<std::string> names;
  for (const v1::Replica& replica : attempt.replicas) {
    names.push_back(ReplicaName(replica.role(), replica.index()));
    if (name.empty() || absl::EqualsIgnoreCase(name, names.back())) return replica;
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "replica: ", Quote(name), " is not one that runs; those are ", JoinNames(std::move(names))));
}

absl::Status RelayOutput(ExecSession& session, ExecCall& call) {
  while (true) {
    ASSIGN_OR_RETURN(ExecOutput piece, session.Read());
    v1::ExecResponse response;
    response.set_output(std::move(piece.output));
    response.set_error_output(std::move(piece.error_output));
    if (piece.exit_code) response.set_exit_code(*piece.exit_code);
    if (!call.Write(response)) return absl::CancelledError("the caller has left");
    if (piece.exit_code) return absl::OkStatus();
  }
}

void RelayInput(const std::string& first_input, ExecCall& call, ExecSession& session) {
  if (!first_input.empty()) session.Write(first_input);
  while (const auto next = call.Read()) {
    if (next->request().has_terminal()) session.Resize(SizeOf(next->request().terminal()));
    if (!next->request().input().empty()) session.Write(next->request().input());
  }
  session.CloseInput();
}

class InspectionSource : public Inspection::WithCallbackMethod_ExecInAttempt<Inspection::Service> {
 public:
  InspectionSource(const Authenticator& authenticator, Submitter& submitter)
      : authenticator_(authenticator), submitter_(submitter) {}

  grpc::Status MeasureAttempt(grpc::ServerContext* context,
                              const internal::v1::InspectAttemptRequest* request,
                              v1::ResourceUseReport* response) override {
    return ToGrpc(Measure(*context, *request, *response));
  }

  grpc::Status DumpStacks(grpc::ServerContext* context,
                          const internal::v1::InspectAttemptRequest* request,
                          v1::StackReport* response) override {
    return ToGrpc(Dump(*context, *request, *response));
  }

  grpc::ServerBidiReactor<internal::v1::ExecInAttemptRequest, v1::ExecResponse>* ExecInAttempt(
      grpc::CallbackServerContext* context) override {
    const absl::Status allowed = RequireTrusted(authenticator_, *context);
    if (!allowed.ok()) return ExecCall::Refuse(allowed);
    return ExecCall::Start([this](ExecCall& call) { return Exec(call); });
  }

 private:
  absl::StatusOr<RunningAttempt> FindRunning(const AttemptKey& key) {
    return submitter_.core_loop().Call([&]() -> absl::StatusOr<RunningAttempt> {
      if (const Attempt* attempt = submitter_.core().Find(key)) {
        if (RunningAttempt running(*attempt); !running.replicas.empty()) return running;
      }
      return absl::FailedPreconditionError(
          absl::StrCat("no replica of ", key.experiment_id, " is running"));
    });
  }

  absl::Status Measure(const grpc::ServerContext& context,
                       const internal::v1::InspectAttemptRequest& request,
                       v1::ResourceUseReport& report) {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    const AttemptKey key{request.experiment_id(), request.attempt()};
    ASSIGN_OR_RETURN(const RunningAttempt running, FindRunning(key));
    report = MeasureUse(submitter_.backend(), running, ProbeKind::kUse);
    return submitter_.core_loop().Call([&] {
      Attempt* const attempt = submitter_.core().Find(key);
      for (v1::ReplicaUse& row : *report.mutable_replicas()) {
        if (attempt == nullptr) break;
        const int64_t peak = attempt->NoteUse(row).peak_memory_bytes();
        if (peak > 0) row.mutable_use()->set_peak_memory_bytes(peak);
      }
      return absl::OkStatus();
    });
  }

  absl::Status Dump(const grpc::ServerContext& context,
                    const internal::v1::InspectAttemptRequest& request, v1::StackReport& report) {
    RETURN_IF_ERROR(RequireTrusted(authenticator_, context));
    ASSIGN_OR_RETURN(const RunningAttempt running,
                     FindRunning({request.experiment_id(), request.attempt()}));
    report = CollectStacks(submitter_.backend(), running);
    return absl::OkStatus();
  }

  absl::Status Exec(ExecCall& call) {
    const std::optional<internal::v1::ExecInAttemptRequest> first = call.Read();
    if (!first) return absl::InvalidArgumentError("the call has no request");
    const v1::ExecRequest& request = first->request();
    ASSIGN_OR_RETURN(const RunningAttempt running, FindRunning({request.id(), first->attempt()}));
    ASSIGN_OR_RETURN(const v1::Replica replica, ChooseReplica(running, request.replica()));
    ASSIGN_OR_RETURN(const std::unique_ptr<ExecSession> session,
                     submitter_.backend().Exec(*running.job, replica, CommandOf(*first)));
    call.OnCallerGone([&session] { session->Abort(); });
    const std::jthread input([&] { RelayInput(request.input(), call, *session); });
    absl::Status status = RelayOutput(*session, call);
    call.OnCallerGone(nullptr);
    session->Abort();
    call.StopReading();
    return status;
  }

  const Authenticator& authenticator_;
  Submitter& submitter_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeInspectionSource(const Authenticator& authenticator,
                                                    Submitter& submitter) {
  return std::make_shared<InspectionSource>(authenticator, submitter);
}

}  // namespace slipway::submitter

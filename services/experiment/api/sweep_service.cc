#include "services/experiment/api/sweep_service.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/spec/credentials.h"
#include "common/spec/names.h"
#include "services/experiment/api/scoped_requests.h"
#include "services/experiment/api/serve.h"
#include "services/experiment/api/trials_csv.h"
#include "services/experiment/api/write_request.h"
#include "slipway/v1/sweep_service.grpc.pb.h"

namespace slipway::experiment {
namespace {

constexpr int kLargestSweepPage = 1000;

v1::CreateExperimentRequest AsExperimentRequest(const v1::CreateSweepRequest& request) {
  v1::CreateExperimentRequest create;
  if (request.has_spec()) *create.mutable_spec() = request.spec();
  if (request.has_text()) create.set_text(request.text());
  create.set_request_id(request.request_id());
  create.set_validate_only(request.validate_only());
  *create.mutable_overrides() = request.overrides();
  *create.mutable_launch_context() = request.launch_context();
  return create;
}

StoredSweep NewSweep(const std::string& id, const v1::Experiment& pattern) {
  StoredSweep sweep;
  v1::Sweep& shown = *sweep.mutable_shown();
  const v1::ExperimentSpec& spec = pattern.spec();
  shown.set_id(id);
  shown.set_name(spec.meta().name());
  shown.set_namespace_(spec.meta().namespace_());
  shown.set_owner(pattern.owner());
  *shown.mutable_create_time() = ToProto(absl::Now());
  if (spec.sweep().has_goal()) *shown.mutable_goal() = spec.sweep().goal();
  shown.mutable_status()->set_phase(v1::PHASE_RUNNING);
  shown.mutable_status()->set_total(SearchSpace(spec.sweep()).size());
  return sweep;
}

v1::Sweep WithSpec(v1::Sweep shown, const Record& pattern) {
  *shown.mutable_spec() = pattern.experiment().spec();
  *shown.mutable_warnings() = pattern.experiment().warnings();
  return shown;
}

absl::Status RequireSweepChangeable(const Caller& caller, const v1::Sweep& sweep) {
  if (!caller.MaySee(sweep.namespace_())) return NoSuchSweep(sweep.id());
  RETURN_IF_ERROR(caller.Require(UserRole::kSubmitter, sweep.namespace_()));
  return RequireOwnerOrAdmin(caller, sweep);
}

template <typename Request>
absl::StatusOr<std::optional<int>> ReadPaging(const Request& request) {
  if (request.page_size() < 0) return BadRequest("pageSize", "cannot be negative");
  if (request.page_token().empty()) return std::nullopt;
  if (int cursor = 0; absl::SimpleAtoi(request.page_token(), &cursor) && cursor > 0) return cursor;
  return BadRequest("pageToken", "is not the nextPageToken of an earlier page");
}

class SweepService : public v1::SweepService::Service {
 public:
  SweepService(const Authenticator& authenticator, Store& store, Experiments& experiments,
               SweepController& controller)
      : authenticator_(authenticator),
        store_(store),
        experiments_(experiments),
        controller_(controller) {}

  grpc::Status CreateSweep(grpc::ServerContext* context, const v1::CreateSweepRequest* request,
                           v1::Sweep* response) override {
    return Serve(authenticator_, *this, &SweepService::Create, *context, *request, *response);
  }

  grpc::Status GetSweep(grpc::ServerContext* context, const v1::GetSweepRequest* request,
                        v1::Sweep* response) override {
    return Serve(authenticator_, *this, &SweepService::Get, *context, *request, *response);
  }

  grpc::Status ListSweeps(grpc::ServerContext* context, const v1::ListSweepsRequest* request,
                          v1::ListSweepsResponse* response) override {
    return Serve(authenticator_, *this, &SweepService::List, *context, *request, *response);
  }

  grpc::Status ListTrials(grpc::ServerContext* context, const v1::ListTrialsRequest* request,
                          v1::ListTrialsResponse* response) override {
    return Serve(authenticator_, *this, &SweepService::Trials, *context, *request, *response);
  }

  grpc::Status CancelSweep(grpc::ServerContext* context, const v1::CancelSweepRequest* request,
                           v1::Sweep* response) override {
    return Serve(authenticator_, *this, &SweepService::Cancel, *context, *request, *response);
  }

  grpc::Status DeleteSweep(grpc::ServerContext* context, const v1::DeleteSweepRequest* request,
                           v1::Sweep* response) override {
    return Serve(authenticator_, *this, &SweepService::Delete, *context, *request, *response);
  }

 private:
  absl::StatusOr<v1::Sweep> Find(const Caller& caller, const std::string& id) {
    if (id.empty()) return BadRequest("id", "is required");
    ASSIGN_OR_RETURN(const StoredSweep sweep, store_.GetSweep(id));
    if (!caller.MaySee(sweep.shown().namespace_())) return NoSuchSweep(id);
    return sweep.shown();
  }

  absl::StatusOr<v1::Sweep> Show(const Caller& caller, const std::string& id) {
    ASSIGN_OR_RETURN(v1::Sweep shown, Find(caller, id));
    ASSIGN_OR_RETURN(const Record pattern, store_.GetSweepPattern(id));
    return WithSpec(std::move(shown), pattern);
  }

  absl::StatusOr<v1::Sweep> Create(const Caller& caller, const v1::CreateSweepRequest& request) {
    const v1::CreateExperimentRequest create = AsExperimentRequest(request);
    ASSIGN_OR_RETURN(const Experiments::Validated valid, experiments_.Validate(caller, create));
    if (!valid.verdict.spec().has_sweep()) {
      return BadRequest("sweep", "is missing; a spec without it goes to CreateExperiment");
    }
    if (valid.key) {
      ASSIGN_OR_RETURN(const std::string earlier, store_.FindSweepRequest(*valid.key));
      if (!earlier.empty()) return Repeat(caller, earlier, valid.verdict.spec());
    }
    const std::string id = "s-" + RandomName(12);
    ASSIGN_OR_RETURN(const Record pattern, experiments_.DraftPattern(caller, create, valid, id));
    const StoredSweep sweep = NewSweep(request.validate_only() ? "" : id, pattern.experiment());
    if (request.validate_only()) return WithSpec(sweep.shown(), pattern);
    RETURN_IF_ERROR(RequireTimeToCommit());
    const absl::Status stored = store_.InsertSweep(sweep, pattern, valid.key);
    if (absl::IsAlreadyExists(stored)) {
      return absl::UnavailableError("another call has just used the request id; call again");
    }
    RETURN_IF_ERROR(stored);
    controller_.Refresh();
    return WithSpec(sweep.shown(), pattern);
  }

  absl::StatusOr<v1::Sweep> Repeat(const Caller& caller, const std::string& id,
                                   v1::ExperimentSpec spec) {
    ASSIGN_OR_RETURN(v1::Sweep earlier, Show(caller, id));
    TakeCredentials(spec);
    if (google::protobuf::util::MessageDifferencer::Equals(earlier.spec(), spec)) return earlier;
    return absl::AlreadyExistsError(absl::StrCat(
        "requestId: it has created ", id, " from another spec; use a new id for a new sweep"));
  }

  absl::StatusOr<v1::Sweep> Get(const Caller& caller, const v1::GetSweepRequest& request) {
    return Show(caller, request.id());
  }

  absl::StatusOr<v1::ListSweepsResponse> List(const Caller& caller,
                                              const v1::ListSweepsRequest& request) {
    constexpr int kDefaultSize = 50;
    SweepQuery query{.name = request.name(),
                     .limit = request.page_size() == 0
                                  ? kDefaultSize
                                  : std::min(request.page_size(), kLargestSweepPage)};
    ASSIGN_OR_RETURN(query.cursor, ReadPaging(request));
    ASSIGN_OR_RETURN(query.namespaces, caller.Confine(request.namespace_()));
    ASSIGN_OR_RETURN(SweepPage page, store_.ListSweeps(query));
    v1::ListSweepsResponse response;
    for (StoredSweep& sweep : page.sweeps) response.add_sweeps()->Swap(sweep.mutable_shown());
    if (page.next) response.set_next_page_token(absl::StrCat(*page.next));
    return response;
  }

  absl::StatusOr<v1::ListTrialsResponse> Trials(const Caller& caller,
                                                const v1::ListTrialsRequest& request) {
    if (request.first_number() < 0) {
      return BadRequest("firstNumber", "is negative; trials count from 1");
    }
    ASSIGN_OR_RETURN(const std::optional<int> first, ReadPaging(request));
    ASSIGN_OR_RETURN(const v1::Sweep sweep, Find(caller, request.id()));
    const int limit = request.page_size() == 0 ? kLargestSweepPage
                                               : std::min(request.page_size(), kLargestSweepPage);
    ASSIGN_OR_RETURN(std::vector<StoredTrial> trials,
                     store_.ListTrials(sweep.id(), first.value_or(request.first_number()), limit));
    v1::ListTrialsResponse response;
    if (!trials.empty() && trials.back().shown().number() < sweep.status().created()) {
      response.set_next_page_token(absl::StrCat(trials.back().shown().number() + 1));
    }
    if (request.csv()) {
      ASSIGN_OR_RETURN(const Record pattern, store_.GetSweepPattern(sweep.id()));
      response.set_csv(TrialsCsv(pattern.experiment().spec().sweep(), trials, !first));
      return response;
    }
    for (StoredTrial& trial : trials) response.add_trials()->Swap(trial.mutable_shown());
    return response;
  }

  absl::StatusOr<v1::Sweep> Cancel(const Caller& caller, const v1::CancelSweepRequest& request) {
    const auto cancel = [&caller](StoredSweep& sweep) {
      RETURN_IF_ERROR(RequireSweepChangeable(caller, sweep.shown()));
      v1::SweepStatus& status = *sweep.mutable_shown()->mutable_status();
      if (sweep.cancelled()) return absl::OkStatus();
      if (status.has_end_time()) {
        return absl::FailedPreconditionError(absl::StrCat(
            sweep.shown().id(), " is ", PhaseWord(status.phase()), ", which is final"));
      }
      sweep.set_cancelled(true);
      status.set_message("cancelled on request; stopping its trials");
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(store_.MutateSweep(request.id(), cancel).status());
    controller_.Refresh();
    return Show(caller, request.id());
  }

  absl::StatusOr<v1::Sweep> Delete(const Caller& caller, const v1::DeleteSweepRequest& request) {
    const auto check = [&caller](const StoredSweep& sweep) {
      RETURN_IF_ERROR(RequireSweepChangeable(caller, sweep.shown()));
      if (sweep.shown().status().has_end_time()) return absl::OkStatus();
      return absl::FailedPreconditionError(sweep.shown().id() + " is Running; cancel it first");
    };
    ASSIGN_OR_RETURN(const StoredSweep removed, store_.RemoveSweep(request.id(), check));
    return removed.shown();
  }

  const Authenticator& authenticator_;
  Store& store_;
  Experiments& experiments_;
  SweepController& controller_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeSweepService(const Authenticator& authenticator, Store& store,
                                                Experiments& experiments,
                                                SweepController& controller) {
  return std::make_shared<SweepService>(authenticator, store, experiments, controller);
}

}  // namespace slipway::experiment

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "tools/cli/follow.h"
#include "tools/cli/output/log_printer.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

// A summarized attempt does not name its replicas.
absl::Status FetchInFull(int number, client::Client& client, v1::Experiment& experiment) {
  for (v1::Attempt& attempt : *experiment.mutable_status()->mutable_attempts()) {
    if (attempt.number() != number || !attempt.summarized()) continue;
    v1::ListAttemptsRequest request;
    request.set_id(experiment.id());
    request.set_first_number(number);
    request.set_page_size(1);
    ASSIGN_OR_RETURN(const v1::ListAttemptsResponse page, client.ListAttempts(request));
    if (!page.attempts().empty()) attempt = page.attempts(0);
  }
  return absl::OkStatus();
}

// Narrows `request` to a role ("worker") or to one replica ("worker-1"). Earlier attempts count,
// since an update may have changed the roles.
absl::Status SelectReplicas(const std::string& name, const v1::Experiment& experiment,
                            v1::StreamLogsRequest& request) {
  std::set<std::pair<std::string, int>> replicas;
  for (const auto& [role, task] : experiment.spec().spec()) {
    for (int index = 0; index < task.replicas(); ++index) replicas.emplace(role, index);
  }
  for (const v1::Attempt& attempt : experiment.status().attempts()) {
    for (const v1::Replica& replica : attempt.replicas()) {
      replicas.emplace(replica.role(), replica.index());
    }
  }
  std::vector<std::string> names;
  for (const auto& [role, index] : replicas) {
    names.push_back(ReplicaName(role, index));
    const bool is_replica = absl::EqualsIgnoreCase(name, names.back());
    if (!is_replica && !absl::EqualsIgnoreCase(name, role)) continue;
    request.set_role(role);
    if (is_replica) request.set_index(index);
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(Title(experiment), " has no role or replica \"",
                                                 name, "\"; it has ", absl::StrJoin(names, ", ")));
}

class LogsCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_));
    arguments.push_back({"REPLICA", &replica_, "Only this replica or role: worker-1, or worker"});
    arguments.push_back({"--role", &role_, "Only this role", "ROLE"});
    arguments.push_back({"--index", &index_, "Only this index", "N"});
    arguments.push_back({"--attempt", &attempt_, "This attempt, from 1; default: the latest", "N"});
    arguments.push_back({"-f,--follow", &follow_, "Go on as more is written, through retries"});
    arguments.push_back({"--tail", &tail_, "Only the last lines of each replica", "N"});
    arguments.push_back({"-t,--timestamps", &timestamps_, "Show when each line was written"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    if (!replica_.empty() && (!role_.empty() || index_)) {
      return absl::InvalidArgumentError("give either a replica, or --role and --index");
    }
    if (attempt_ == 0) return absl::InvalidArgumentError("--attempt: attempts count from 1");
    Console& console = session.console();
    ASSIGN_OR_RETURN(client::Client* const client,
                     follow_ ? session.ConnectForGood() : session.Connect());
    ASSIGN_OR_RETURN(v1::Experiment experiment,
                     FindExperiment(reference_, SharedName::kTakeNewest, *client, console));
    if (attempt_) RETURN_IF_ERROR(FetchInFull(*attempt_, *client, experiment));
    ASSIGN_OR_RETURN(v1::StreamLogsRequest request, MakeRequest(experiment));
    request.set_plain(session.format() == Format::kText && !timestamps_);

    const bool one_replica = !request.role().empty() && request.has_index();
    LogPrinter printer(console, {.name_replicas = !one_replica, .timestamps = timestamps_});
    const auto on_lines = [&](const v1::StreamLogsResponse& lines) {
      if (session.format() == Format::kText) {
        printer.Print(lines);
      } else {
        session.Print(lines, "", {.one_line = true});
      }
    };
    const v1::ExperimentStatus& status = experiment.status();
    if (!status.has_start_time() && !status.message().empty()) {
      console.Note(DescribePhase(status.phase(), status.reason(), status.message(), {}));
    }
    if (!follow_ || attempt_ || IsTerminal(status.phase())) {
      RETURN_IF_ERROR(client->StreamLogs(request, console.output_lost(), on_lines));
      return ExitCode::kSuccess;
    }
    const auto on_event = [&](const v1::Event& event) {
      if (event.sequence() <= status.sequence() || event.type() == v1::EVENT_TYPE_UPDATED) return;
      console.Print(Stream::kError, DescribeEvent(event, "", session.view(Stream::kError)));
    };
    RETURN_IF_ERROR(Follow(request, *client, console.output_lost(), {on_event, on_lines}).status());
    return ExitCode::kSuccess;
  }

 private:
  absl::StatusOr<v1::StreamLogsRequest> MakeRequest(const v1::Experiment& experiment) const {
    v1::StreamLogsRequest request;
    request.set_id(experiment.id());
    request.set_attempt(attempt_.value_or(std::max(experiment.status().attempts_size(), 1)));
    request.set_follow(follow_);
    if (tail_) request.set_tail_lines(*tail_);
    if (index_) request.set_index(*index_);
    std::string name = replica_.empty() ? role_ : replica_;
    if (!role_.empty() && index_) name = ReplicaName(role_, *index_);
    if (!name.empty()) RETURN_IF_ERROR(SelectReplicas(name, experiment, request));
    return request;
  }

  std::string reference_;
  std::string replica_;
  std::string role_;
  std::optional<int> index_;
  std::optional<int> attempt_;
  std::optional<int> tail_;
  bool follow_ = false;
  bool timestamps_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeLogs() { return std::make_unique<LogsCommand>(); }

}  // namespace slipway::cli

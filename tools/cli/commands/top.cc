#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/output/inspection.h"
#include "tools/cli/paging.h"
#include "tools/cli/selection.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

constexpr int kMostMeasured = 50;

absl::StatusOr<v1::ResourceUseReport> MeasureOne(const std::string& id, client::Client& client) {
  v1::GetResourceUseRequest request;
  request.set_id(id);
  return client.Send(request);
}

// One that has ended meanwhile has no replicas in its report.
std::vector<MeasuredExperiment> MeasureAll(const v1::ListExperimentsResponse& list,
                                           client::Client& client) {
  constexpr int kAtOnce = 8;
  std::vector<MeasuredExperiment> measured(list.experiments_size());
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int index = next++; index < list.experiments_size(); index = next++) {
      const auto report = MeasureOne(list.experiments(index).id(), client);
      measured[index] = {list.experiments(index), report.value_or(v1::ResourceUseReport())};
      if (!report.ok() && !absl::IsFailedPrecondition(report.status())) {
        measured[index].report.add_replicas()->set_error(std::string(report.status().message()));
      }
    }
  };
  std::vector<std::jthread> workers(kAtOnce);
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  return measured;
}

class TopCommand : public Command {
 public:
  void AddTo(Arguments& arguments) override {
    arguments.push_back(ExperimentArgument(reference_, /*required=*/false));
    arguments.push_back(OnlyNamespaceArgument(*running_.mutable_namespace_()));
    arguments.push_back(FilterArgument(*running_.mutable_filter()));
    arguments.push_back({"--once", &once_, "Print one measurement, as it does into a pipe"});
  }

  absl::StatusOr<ExitCode> Run(Session& session) override {
    Console& console = session.console();
    ASSIGN_OR_RETURN(client::Client* const client, session.Connect());
    running_.set_phase(v1::PHASE_RUNNING);
    if (!reference_.empty()) {
      ASSIGN_OR_RETURN(chosen_,
                       FindExperiment(reference_, SharedName::kTakeUnfinished, *client, console));
    }
    ASSIGN_OR_RETURN(std::vector<MeasuredExperiment> measured, Measure(*client));
    if (!once_ && console.is_live() && session.format() == Format::kText) {
      RETURN_IF_ERROR(KeepMeasuring(measured, session, *client));
    }
    if (session.format() == Format::kText) {
      console.Print(Stream::kOut, DescribeUse(measured, session.view()));
    }
    for (const auto& [experiment, report] : measured) {
      v1::GetResourceUseRequest head;
      head.set_id(experiment.id());
      session.Print(head, "", {.one_line = !chosen_, .with_lists_of = &report});
    }
    if (!remark_.empty()) console.Note(remark_);
    return ExitCode::kSuccess;
  }

 private:
  absl::StatusOr<std::vector<MeasuredExperiment>> Measure(client::Client& client) {
    if (chosen_) {
      ASSIGN_OR_RETURN(const v1::ResourceUseReport report, MeasureOne(chosen_->id(), client));
      return std::vector<MeasuredExperiment>{{*chosen_, report}};
    }
    ASSIGN_OR_RETURN(const auto list, ListUpTo(running_, kMostMeasured, client));
    remark_ = list.experiments().empty() ? "No experiment is running." : "";
    if (!list.next_page_token().empty()) {
      remark_ = absl::StrCat("These are the newest ", kMostMeasured, "; --filter selects others.");
    }
    return MeasureAll(list, client);
  }

  // Until Ctrl-C, or the end of the one experiment. `measured` keeps the last measurement.
  absl::Status KeepMeasuring(std::vector<MeasuredExperiment>& measured, Session& session,
                             client::Client& client) {
    const Interrupt interrupt;
    const absl::Time start = absl::Now();
    while (!interrupt.raised()) {
      session.console().SetPanel(DescribeUse(measured, session.view()));
      session.console().SetProgress("Ctrl-C ends this. " + remark_, start);
      absl::SleepFor(absl::Seconds(1));
      if (interrupt.raised()) break;
      absl::StatusOr<std::vector<MeasuredExperiment>> now = Measure(client);
      if (absl::IsFailedPrecondition(now.status())) {
        remark_ = std::string(now.status().message());
        break;
      }
      ASSIGN_OR_RETURN(measured, std::move(now));
    }
    session.console().SetProgress("");
    return absl::OkStatus();
  }

  std::string reference_;
  v1::ListExperimentsRequest running_;
  bool once_ = false;
  std::optional<v1::Experiment> chosen_;
  std::string remark_;
};

}  // namespace

std::unique_ptr<Command> MakeTop() { return std::make_unique<TopCommand>(); }

}  // namespace slipway::cli

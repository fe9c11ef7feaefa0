// The scheduler, with the real services and simulated targets.

#include <deque>
#include <latch>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "services/experiment/lifecycle/admission.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/store/sql/sqlite_store.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"
#include "tools/benchmarks/simulated_target.h"

namespace slipway::bench {
namespace {

struct JobClass {
  int count;
  int every_millis;
  int run_millis;
  int cpus;
  int priority;
};

// Of Kueue's test/performance/scheduler/configs/baseline. A cohort is a target here.
constexpr JobClass kBaselineClasses[] = {
    {350, 100, 200, 1, 50}, {100, 500, 500, 5, 100}, {50, 1200, 1000, 20, 200}};
constexpr int kCohorts = 5;
constexpr int kQueuesInCohort = 6;

v1::CreateExperimentRequest SimulatedJob(const JobClass& kind, const std::string& target,
                                         const std::string& name_space) {
  v1::CreateExperimentRequest request =
      Job(absl::StrCat(kind.run_millis), absl::StrCat("cpu=", kind.cpus));
  v1::Meta& meta = *request.mutable_spec()->mutable_meta();
  meta.set_target(target);
  meta.set_namespace_(name_space);
  meta.set_priority(kind.priority);
  meta.set_preemptible(true);
  return request;
}

std::string TeamName(int number) { return absl::StrCat("team-", number); }

absl::Status Guarantee(ScratchServer& server, const std::string& target, int team) {
  v1::UpdateQueueRequest request;
  request.set_target(target);
  request.set_namespace_(TeamName(team));
  request.set_guaranteed("cpu=20");
  request.set_limit("cpu=120");
  return server.client().Send(request).status();
}

// Returns once no queue has a job.
absl::Status AwaitEmptyQueues(ScratchServer& server) {
  v1::ListQueuesRequest request;
  request.set_job_limit(0);
  while (true) {
    ASSIGN_OR_RETURN(const v1::ListQueuesResponse list, server.client().Send(request));
    const auto is_empty = [](const v1::Queue& one) {
      return one.running_count() + one.waiting_count() == 0;
    };
    if (std::ranges::all_of(list.queues(), is_empty)) return absl::OkStatus();
    absl::SleepFor(absl::Milliseconds(100));
  }
}

// Through the store itself, each with the reason to wait that a server would have written.
absl::Status FillQueues(const Setup& setup, int count) {
  constexpr int kAtOnce = 10'000;
  ASSIGN_OR_RETURN(const auto store,
                   experiment::OpenSqliteStore(setup.directory + "/data/experiment",
                                               experiment::Keyring({"seals nothing"})));
  absl::Status status;
  v1::QueueWait wait;
  wait.set_reason(v1::WAIT_REASON_BEHIND);
  for (int made = 0; made < count && status.ok();) {
    const int size = std::min(kAtOnce, count - made);
    std::latch stored(size);
    for (const int end = made + size; made < end; ++made) {
      experiment::Record record;
      record.set_target("cluster");
      record.mutable_experiment()->set_id(absl::StrCat("x-", 100'000'000'000 + made));
      *record.mutable_experiment()->mutable_spec() =
          SimulatedJob(kBaselineClasses[made / 30 % 3], "cluster", TeamName(made % 30)).spec();
      experiment::Change change = experiment::Begin(record, absl::Now());
      experiment::NoteFirstWait(record, wait, change);
      store->Insert(std::move(record), std::move(change), std::nullopt, nullptr,
                    [&](const auto& result) {
                      status.Update(result.status());
                      stored.count_down();
                    });
    }
    stored.wait();
  }
  return status;
}

}  // namespace

Figures MeasureKueueBaseline(const Setup& setup) {
  std::deque<SimulatedTarget> cohorts;
  std::vector<std::string> flags = {"--log-level=warning"};
  const auto name = [](int queue) { return absl::StrCat("cohort-", queue / kQueuesInCohort); };
  for (int queue = 0; queue < kCohorts * kQueuesInCohort; queue += kQueuesInCohort) {
    flags.push_back(
        absl::StrCat("--target=", name(queue), "=", cohorts.emplace_back("cpu=120").address()));
  }
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup, flags));
  for (int queue = 0; queue < kCohorts * kQueuesInCohort; ++queue) {
    RETURN_IF_ERROR(Guarantee(*server, name(queue), queue));
  }

  const absl::Time start = absl::Now();
  std::deque<absl::Status> outcomes;
  std::vector<std::jthread> streams;
  int jobs = 0;
  for (int queue = 0; queue < kCohorts * kQueuesInCohort; ++queue) {
    for (const JobClass& kind : kBaselineClasses) {
      jobs += setup.Samples(kind.count);
      streams.emplace_back([&, kind, request = SimulatedJob(kind, name(queue), TeamName(queue)),
                            &outcome = outcomes.emplace_back()] {
        for (int number = 1; number <= setup.Samples(kind.count) && outcome.ok(); ++number) {
          absl::SleepFor(start + absl::Milliseconds(kind.every_millis) * number - absl::Now());
          outcome = server->Call(&ScratchServer::Stub::CreateExperiment, request).status();
        }
      });
    }
  }
  streams.clear();
  for (const absl::Status& outcome : outcomes) RETURN_IF_ERROR(outcome);
  int succeeded = 0;
  int stopped = 0;
  // A victim is in no queue for a moment.
  while (succeeded < jobs) {
    RETURN_IF_ERROR(AwaitEmptyQueues(*server));
    succeeded = stopped = 0;
    for (const SimulatedTarget& cohort : cohorts) {
      succeeded += cohort.succeeded();
      stopped += cohort.stopped();
    }
  }
  const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
  ASSIGN_OR_RETURN(const Usage usage, server->Measure());
  return {{{"kueue-baseline.time", absl::StrCat("Kueue's baseline of ", jobs, " jobs"), seconds,
            "s", 80},
           {"kueue-baseline.preemptions", "  preemptions", static_cast<double>(stopped), ""},
           {"kueue-baseline.cpu", "  the server's CPU time", usage.cpu_seconds, "s"}}};
}

Figures MeasureMillionQueued(const Setup& setup) {
  const int count = setup.quick ? 10'000 : 1'000'000;
  const SimulatedTarget cluster("cpu=600");
  const std::vector<std::string> flags = {"--target=cluster=" + cluster.address(),
                                          "--log-level=warning", "--max-unfinished=2000000"};
  ASSIGN_OR_RETURN(auto server, ScratchServer::Start(setup, flags));
  for (int team = 0; team < 30; ++team) RETURN_IF_ERROR(Guarantee(*server, "cluster", team));
  ASSIGN_OR_RETURN(const Usage empty, server->Measure());
  server.reset();
  RETURN_IF_ERROR(FillQueues(setup, count));

  ASSIGN_OR_RETURN(server, ScratchServer::Start(setup, flags));
  absl::SleepFor(absl::Seconds(setup.Samples(40)));
  if (cluster.succeeded() == 0) return absl::InternalError("the queue does not move");
  ASSIGN_OR_RETURN(const Usage full, server->Measure());
  ASSIGN_OR_RETURN(const double decision,
                   server->Quantile("slipway_scheduler_decision_seconds", 0.99));
  const auto figure = [count](const char* key, const char* name, double value, const char* unit,
                              double below) {
    return Figure{absl::StrCat("million-queued.", key), absl::StrCat(count, " queued: ", name),
                  value, unit, below};
  };
  return {
      {figure("memory", "RSS added by each",
              (full.resident_megabytes - empty.resident_megabytes) * 1e6 / count, "bytes", 1000),
       figure("decision", "a decision, p99, at most", decision * 1000, "ms", 10),
       figure("restart", "restart", absl::ToDoubleSeconds(server->time_to_ready()), "s", 10)}};
}

}  // namespace slipway::bench

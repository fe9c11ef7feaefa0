// How costs grow with the number of experiments, and of attempts.

#include <unistd.h>

#include <latch>

#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/experiment/lifecycle/lifecycle.h"
#include "services/experiment/store/sql/sqlite_store.h"
#include "slipway/v1/watcher_service.grpc.pb.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {
namespace {

// The large side's figures, each with its ratio to the small side's.
Figures Compare(const std::vector<Figure>& small, const std::vector<Figure>& large, double target) {
  std::vector<Figure> figures;
  for (size_t index = 0; index < large.size(); ++index) {
    const Figure& figure = large[index];
    figures.push_back(small[index]);
    figures.push_back(figure);
    figures.push_back({figure.key + ".ratio", "  their ratio", figure.value / small[index].value,
                       "times", target});
  }
  return figures;
}

// Of 50 namespaces, 200 owners and 100 tags. One in ten has failed.
std::pair<experiment::Record, experiment::Change> FinishedRecord(int number) {
  experiment::Record record;
  record.set_target("default");
  v1::Experiment& made = *record.mutable_experiment();
  made.set_id("x-" + RandomName(12));
  made.set_owner(absl::StrCat("user-", number % 200));
  *made.mutable_spec() = Job("python3 train.py --epochs 5", "cpu=1,memory=1Gi").spec();
  v1::Meta& meta = *made.mutable_spec()->mutable_meta();
  meta.set_namespace_(absl::StrCat("team-", number % 50));
  meta.add_tags(absl::StrCat("sweep-", number % 100));
  (*meta.mutable_labels())["project"] = absl::StrCat("p", number % 250);
  experiment::Change change = experiment::Begin(record, absl::Now());
  internal::v1::AttemptObservation end;
  end.set_attempt(1);
  const bool fails = number / 200 % 10 == 0;
  end.set_state(fails ? internal::v1::ATTEMPT_STATE_FAILED : internal::v1::ATTEMPT_STATE_SUCCEEDED);
  if (fails) end.set_reason(v1::REASON_COMMAND_NOT_FOUND);
  for (v1::Event& event : experiment::Observe(record, end, {}, absl::Now()).events) {
    change.events.push_back(std::move(event));
  }
  return {std::move(record), std::move(change)};
}

// Through the store itself: running so many jobs would take an hour. Returns their ids.
absl::StatusOr<std::vector<std::string>> FillStore(const Setup& setup, int count) {
  constexpr int kAtOnce = 10'000;
  ASSIGN_OR_RETURN(const auto store,
                   experiment::OpenSqliteStore(setup.directory + "/data/experiment",
                                               experiment::Keyring({"seals nothing"})));
  std::vector<std::string> ids;
  absl::Status status;
  while (std::ssize(ids) < count && status.ok()) {
    const int64_t size = std::min<int64_t>(kAtOnce, count - std::ssize(ids));
    std::latch stored(size);
    for (int64_t left = size; left > 0; --left) {
      auto [record, change] = FinishedRecord(static_cast<int>(ids.size()));
      ids.push_back(record.experiment().id());
      store->Insert(std::move(record), std::move(change), std::nullopt, nullptr,
                    [&](const auto& result) {
                      status.Update(result.status());
                      stored.count_down();
                    });
    }
    stored.wait();
  }
  RETURN_IF_ERROR(status);
  return ids;
}

absl::StatusOr<double> MedianMillis(int count, const std::function<absl::Status(int)>& call) {
  std::vector<double> samples;
  for (int number = 0; number < count; ++number) {
    const absl::Time start = absl::Now();
    RETURN_IF_ERROR(call(number));
    samples.push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
  }
  return Percentile(samples, 0.5);
}

// The slowest of several filters. Each fills its page in a store of 10,000, or matches nothing.
absl::StatusOr<double> ListMillis(const ScratchServer& server, int count) {
  std::vector<v1::ListExperimentsRequest> requests(7);
  requests[5].set_filter("labels.project = p7");
  requests[6].set_filter("labels.project = p7 AND phase = SUCCEEDED AND createTime > 2020-01-01");
  requests[0].set_namespace_("team-7");
  requests[1].set_tag("sweep-7");
  requests[2].set_namespace_("team-7");
  requests[2].set_phase(v1::PHASE_FAILED);
  requests[3].set_namespace_("team-7");
  requests[3].set_phase(v1::PHASE_RUNNING);
  requests[4].set_owner("user-7");
  requests[4].set_phase(v1::PHASE_SUCCEEDED);
  double slowest = 0;
  for (v1::ListExperimentsRequest& request : requests) {
    request.set_page_size(20);
    const auto list = [&](int /*number*/) {
      return server.Call(&ScratchServer::Stub::ListExperiments, request).status();
    };
    ASSIGN_OR_RETURN(const double millis, MedianMillis(count, list));
    slowest = std::max(slowest, millis);
  }
  return slowest;
}

// From a random place in the log, until the first page of events is in.
absl::StatusOr<double> ResumeMillis(const ScratchServer& server, int count, int experiments) {
  const auto stub =
      v1::StatusWatcherService::NewStub(NewConnection(server.endpoints().addresses.at("grpc")));
  absl::BitGen random;
  return MedianMillis(count, [&](int /*number*/) {
    v1::WatchExperimentsRequest request;
    request.set_after_sequence(absl::Uniform(random, 0, experiments));
    grpc::ClientContext context;
    server.Authorize(context);
    v1::WatchExperimentsResponse response;
    const bool read = stub->WatchExperiments(&context, request)->Read(&response);
    context.TryCancel();
    return read && !response.events().empty() ? absl::OkStatus()
                                              : absl::InternalError("a watch gave no events");
  });
}

Figures StoreCosts(const Setup& setup, int count) {
  ASSIGN_OR_RETURN(const std::vector<std::string> ids, FillStore(setup, count));
  std::unique_ptr<ScratchServer> server;
  std::vector<double> starts(5);
  for (double& millis : starts) {
    server.reset();
    ASSIGN_OR_RETURN(server, ScratchServer::Start(setup));
    millis = absl::ToDoubleMilliseconds(server->time_to_ready());
  }
  absl::BitGen random;
  const auto get = [&](int /*number*/) {
    return Get(*server, ids[absl::Uniform(random, 0, count)]);
  };
  ASSIGN_OR_RETURN(const double get_millis, MedianMillis(setup.Samples(5000), get));
  ASSIGN_OR_RETURN(const double list_millis, ListMillis(*server, setup.Samples(200)));
  ASSIGN_OR_RETURN(const double resume_millis, ResumeMillis(*server, setup.Samples(200), count));
  ASSIGN_OR_RETURN(const Usage usage, server->Measure());
  const auto figure = [count](const char* key, const char* name, double value, const char* unit) {
    return Figure{absl::StrCat("stored.", count, ".", key), absl::StrCat(count, " stored: ", name),
                  value, unit};
  };
  return {{figure("get", "get, p50", get_millis, "ms"),
           figure("list", "the slowest filter's page, p50", list_millis, "ms"),
           figure("resume", "watch resume, p50", resume_millis, "ms"),
           figure("restart", "restart, p50", Percentile(starts, 0.5), "ms"),
           figure("memory", "RSS after these", usage.resident_megabytes, "MB")}};
}

// Returns once the experiment has been told what it waits for, and so have all before it.
absl::Status AwaitReason(ScratchServer& server, const std::string& id) {
  while (true) {
    ASSIGN_OR_RETURN(const v1::Experiment last, server.client().Get(id));
    if (absl::StrContains(last.status().message(), "CPU")) return absl::OkStatus();
    absl::SleepFor(absl::Milliseconds(10));
  }
}

Figures QueueCosts(const Setup& setup, int count) {
  ASSIGN_OR_RETURN(auto server, ScratchServer::Start(setup));
  // A job that holds every CPU keeps the others queued. It cannot outlive this process.
  const std::string hold = absl::StrCat("tail --pid=", getpid(), " -f /dev/null");
  const std::string all_cpus = absl::StrCat("cpu=", sysconf(_SC_NPROCESSORS_ONLN));
  ASSIGN_OR_RETURN(const v1::Experiment holder, server->client().Create(Job(hold, all_cpus)));
  RETURN_IF_ERROR(AwaitPhase(server->client(), holder.id(), v1::PHASE_RUNNING));
  const auto create = [&server] {
    return server->Call(&ScratchServer::Stub::CreateExperiment, Job("true", "cpu=1"));
  };
  const auto drain = [&]() -> absl::StatusOr<Usage> {
    ASSIGN_OR_RETURN(const v1::Experiment last, create());
    RETURN_IF_ERROR(AwaitReason(*server, last.id()));
    return server->Measure();
  };

  ASSIGN_OR_RETURN(const Usage empty, server->Measure());
  RETURN_IF_ERROR(Rate(count, [&](int /*number*/) { return create().status(); }).status());
  ASSIGN_OR_RETURN(const Usage full, drain());
  server.reset();
  ASSIGN_OR_RETURN(server, ScratchServer::Start(setup));
  ASSIGN_OR_RETURN(const Usage restarted, drain());
  const auto figure = [count](const char* key, const char* name, double value, const char* unit) {
    return Figure{absl::StrCat("queued.", count, ".", key), absl::StrCat(count, " queued: ", name),
                  value, unit};
  };
  return {{figure("cpu", "CPU time to queue them", full.cpu_seconds - empty.cpu_seconds, "s"),
           figure("memory", "RSS added", full.resident_megabytes - empty.resident_megabytes, "MB"),
           figure("restart", "CPU time of a restart", restarted.cpu_seconds, "s")}};
}

}  // namespace

Figures MeasureLargeStore(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto small, StoreCosts(setup.Within("small"), setup.Samples(10'000)));
  ASSIGN_OR_RETURN(const auto large, StoreCosts(setup.Within("large"), setup.Samples(1'000'000)));
  return Compare(small, large, 2);
}

Figures MeasureLongQueue(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto small, QueueCosts(setup.Within("small"), setup.Samples(10'000)));
  ASSIGN_OR_RETURN(const auto large, QueueCosts(setup.Within("large"), setup.Samples(100'000)));
  return Compare(small, large, 10);
}

Figures MeasureCrashLoop(const Setup& setup) {
  const int retries = setup.Samples(1000);
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  v1::CreateExperimentRequest request = Job("false");
  request.mutable_spec()->mutable_run_policy()->set_backoff_limit(retries);
  request.mutable_spec()->mutable_run_policy()->mutable_retry_delay();
  ASSIGN_OR_RETURN(const v1::Experiment created, server->client().Create(request));
  RETURN_IF_ERROR(AwaitPhase(server->client(), created.id(), v1::PHASE_FAILED));
  ASSIGN_OR_RETURN(const v1::Experiment failed, server->client().Get(created.id()));
  // The median of the 20 attempts up to this one.
  const auto at = [&attempts = failed.status().attempts()](int last) {
    std::vector<double> samples;
    for (int index = last - 20; index < last; ++index) {
      samples.push_back(absl::ToDoubleMilliseconds(FromProto(attempts[index + 1].create_time()) -
                                                   FromProto(attempts[index].create_time())));
    }
    return Figure{absl::StrCat("crash-loop.", last), absl::StrCat("a retry, near attempt ", last),
                  Percentile(samples, 0.5), "ms"};
  };
  return Compare({at(20)}, {at(retries)}, 1.5);
}

Figures MeasureLargeSweep(const Setup& setup) {
  const auto measure = [&setup](int trials) -> Figures {
    ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup.Within(absl::StrCat(trials))));
    v1::CreateSweepRequest request;
    *request.mutable_spec() = Job(R"(echo "slipway-metrics {\"loss\": $X}")").spec();
    request.add_overrides(absl::StrCat("sweep={parameters: {X: {min: 0, max: 1}}, method: random, ",
                                       "goal: {metric: loss, direction: minimize}, ",
                                       "earlyStopping: {}, parallel: 16, trials: ", trials, "}"));
    ASSIGN_OR_RETURN(v1::Sweep sweep, server->client().Send(request));
    v1::GetSweepRequest get;
    get.set_id(sweep.id());
    while (!sweep.status().has_end_time()) {
      absl::SleepFor(absl::Milliseconds(200));
      ASSIGN_OR_RETURN(sweep, server->client().Send(get));
    }
    if (sweep.status().phase() != v1::PHASE_SUCCEEDED) {
      return absl::InternalError(sweep.status().message());
    }
    ASSIGN_OR_RETURN(const Usage usage, server->Measure());
    const auto figure = [trials](const char* key, const char* name, absl::Duration time) {
      return Figure{absl::StrCat("sweep.", key, ".", trials),
                    absl::StrCat(name, " for each of ", trials, " trials"),
                    absl::ToDoubleMilliseconds(time) / trials, "ms"};
    };
    return {{figure("time", "time",
                    FromProto(sweep.status().end_time()) - FromProto(sweep.create_time())),
             figure("cpu", "the server's CPU", absl::Seconds(usage.cpu_seconds))}};
  };
  ASSIGN_OR_RETURN(const auto small, measure(setup.Samples(1000)));
  ASSIGN_OR_RETURN(const auto large, measure(setup.Samples(10'000)));
  return Compare(small, large, 1);
}

Figures MeasureCreateBehindQueue(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup, {"--max-running=0"}));
  const v1::CreateExperimentRequest request = Job("true");
  const auto create = [&](int /*number*/) {
    return server->Call(&ScratchServer::Stub::CreateExperiment, request).status();
  };
  const auto behind = [&](int queued) -> Figures {
    ASSIGN_OR_RETURN(const double millis, MedianMillis(setup.Samples(200), create));
    return {
        {{absl::StrCat("quota.", queued), absl::StrCat("a create behind ", queued), millis, "ms"}}};
  };
  const int queued = setup.Samples(24'000);
  ASSIGN_OR_RETURN(const auto small, behind(0));
  RETURN_IF_ERROR(Rate(queued, create).status());
  ASSIGN_OR_RETURN(const auto large, behind(queued));
  return Compare(small, large, 1.5);
}

}  // namespace slipway::bench

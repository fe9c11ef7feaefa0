// From the request for a change to its event at a subscriber.

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/subscribers.h"

namespace slipway::bench {
namespace {

constexpr int kOnEverything = 100;

absl::StatusOr<std::vector<std::string>> CreateAway(const ScratchServer& server, int count) {
  std::vector<std::string> ids(count);
  const auto create = [&](int number) -> absl::Status {
    ASSIGN_OR_RETURN(const auto made,
                     server.Call(&ScratchServer::Stub::CreateExperiment, AwayJob()));
    ids[number] = made.id();
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Rate(count, create).status());
  return ids;
}

// Each call gives tags that are new.
v1::UpdateExperimentRequest Retag(const std::string& id, int tags = 1) {
  static std::atomic<int> serial = 0;
  v1::UpdateExperimentRequest request;
  request.set_id(id);
  *request.mutable_spec() = AwayJob().spec();
  for (int tag = 0; tag < tags; ++tag) {
    request.mutable_spec()->mutable_meta()->add_tags(
        absl::StrCat("a-tag-whose-number-is-", ++serial));
  }
  return request;
}

// One change at a time, of each experiment in turn.
absl::StatusOr<std::vector<double>> Delays(Subscribers& subscribers,
                                           const std::vector<std::string>& ids, int changes,
                                           int expected) {
  std::vector<double> delays;
  for (int number = 0; number < changes; ++number) {
    ASSIGN_OR_RETURN(const auto some, subscribers.Time(Retag(ids[number % ids.size()]), expected));
    delays.insert(delays.end(), some.begin(), some.end());
  }
  return delays;
}

absl::StatusOr<std::vector<double>> LoneDelays(const ScratchServer& server, const std::string& id,
                                               int changes) {
  Subscribers lone(server, 1);
  RETURN_IF_ERROR(lone.Add({id}));
  return Delays(lone, {id}, changes, 1);
}

}  // namespace

Figures MeasureEventDelay(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::StartWithAwayTarget(setup));
  ASSIGN_OR_RETURN(const auto ids, CreateAway(*server, 2));
  const int changes = setup.Samples(2000);
  ASSIGN_OR_RETURN(const auto delays, LoneDelays(*server, ids[0], changes));

  // Nothing reads this one, and far more is sent to it than gRPC and the kernel will hold.
  Subscribers stalled(*server, 1);
  RETURN_IF_ERROR(stalled.Add({""}));
  const auto flood = [&](int /*number*/) {
    return server->Call(&ScratchServer::Stub::UpdateExperiment, Retag(ids[1], 32)).status();
  };
  RETURN_IF_ERROR(Rate(setup.Samples(10'000), flood).status());
  ASSIGN_OR_RETURN(const auto beside, LoneDelays(*server, ids[0], changes));
  const std::string name = "a change requested to its event received, ";
  return {
      {{"event.p50", name + "p50", Percentile(delays, 0.5), "ms"},
       {"event.p99", name + "p99", Percentile(delays, 0.99), "ms"},
       {"stalled.p50", "the same beside a stalled subscriber, p50", Percentile(beside, 0.5), "ms"},
       {"stalled.p99", "the same beside a stalled subscriber, p99", Percentile(beside, 0.99),
        "ms"}}};
}

Figures MeasureSubscribers(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::StartWithAwayTarget(setup));
  ASSIGN_OR_RETURN(const auto ids, CreateAway(*server, setup.Samples(10'000)));
  const int changes = setup.Samples(3000);
  Subscribers crowd(*server, kOnEverything);
  ASSIGN_OR_RETURN(const auto lone, LoneDelays(*server, ids[0], changes));

  ASSIGN_OR_RETURN(const Usage before, server->Measure());
  // The first has events to replay by now, which would pass for those of a change.
  const std::vector<std::string> watched(ids.begin() + 1, ids.end());
  RETURN_IF_ERROR(crowd.Add(watched));
  RETURN_IF_ERROR(crowd.Add(std::vector<std::string>(kOnEverything)));
  ASSIGN_OR_RETURN(const auto delays, Delays(crowd, watched, changes, 1 + kOnEverything));
  ASSIGN_OR_RETURN(const Usage after, server->Measure());

  const size_t count = watched.size() + kOnEverything;
  const double kilobytes =
      1000 * (after.resident_megabytes - before.resident_megabytes) / static_cast<double>(count);
  const double p99 = Percentile(delays, 0.99);
  const double lone_p99 = Percentile(lone, 0.99);
  return {{{"subscribers.lone", "change to event, one subscriber, p99", lone_p99, "ms"},
           {"subscribers.p50", absl::StrCat("change to event, ", count, " subscribers, p50"),
            Percentile(delays, 0.5), "ms"},
           {"subscribers.p99", absl::StrCat("change to event, ", count, " subscribers, p99"), p99,
            "ms"},
           {"subscribers.ratio", "that p99 over one subscriber's", p99 / lone_p99, "times", 5},
           {"subscribers.memory", "memory for each subscriber", kilobytes, "KB", 50}}};
}

}  // namespace slipway::bench

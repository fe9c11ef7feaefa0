#include "tools/benchmarks/measuring.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"

namespace slipway::bench {

double Percentile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  return samples[static_cast<size_t>(std::ceil(fraction * static_cast<double>(samples.size()))) -
                 1];
}

absl::StatusOr<double> Rate(int count, const std::function<absl::Status(int)>& call) {
  std::atomic<int> next = 0;
  std::vector<absl::Status> outcomes(kClients);
  std::vector<std::jthread> threads;
  threads.reserve(kClients);
  const absl::Time start = absl::Now();
  for (absl::Status& outcome : outcomes) {
    threads.emplace_back([&] {
      for (int number = next++; number < count && outcome.ok(); number = next++) {
        outcome = call(number);
      }
    });
  }
  threads.clear();
  const absl::Duration elapsed = absl::Now() - start;
  for (const absl::Status& outcome : outcomes) RETURN_IF_ERROR(outcome);
  return count / absl::ToDoubleSeconds(elapsed);
}

v1::CreateExperimentRequest Job(const std::string& cmd, const std::string& resources) {
  v1::CreateExperimentRequest request;
  v1::ExperimentSpec& spec = *request.mutable_spec();
  spec.mutable_meta()->set_name("bench");
  spec.mutable_meta()->set_framework("Generic");
  spec.mutable_meta()->set_cmd(cmd);
  (*spec.mutable_spec())["Worker"].set_resources(resources);
  return request;
}

v1::CreateExperimentRequest AwayJob() {
  v1::CreateExperimentRequest request = Job("true");
  request.mutable_spec()->mutable_meta()->set_target(kAwayTarget);
  return request;
}

absl::Status Get(const ScratchServer& server, const std::string& id) {
  v1::GetExperimentRequest request;
  request.set_id(id);
  return server.Call(&ScratchServer::Stub::GetExperiment, request).status();
}

absl::Status AwaitPhase(client::Client& client, const std::string& id, v1::Phase phase) {
  v1::WatchExperimentsRequest request;
  request.set_experiment_id(id);
  std::stop_source reached;
  v1::Event last;
  const absl::Status status = client.Watch(request, reached.get_token(), [&](const auto& event) {
    if (event.phase() == phase) reached.request_stop();
    last = event;
  });
  if (reached.stop_requested()) return absl::OkStatus();
  RETURN_IF_ERROR(status);
  return absl::InternalError(absl::StrCat(id, " is ", PhaseWord(last.phase()), ", not ",
                                          PhaseWord(phase), ": ", last.message()));
}

absl::StatusOr<std::string> RunTrue(client::Client& client) {
  ASSIGN_OR_RETURN(const v1::Experiment experiment, client.Create(Job("true")));
  RETURN_IF_ERROR(AwaitPhase(client, experiment.id(), v1::PHASE_SUCCEEDED));
  return experiment.id();
}

}  // namespace slipway::bench

// Single calls of the gRPC API.

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "tools/benchmarks/measuring.h"
#include "tools/benchmarks/scratch_server.h"

namespace slipway::bench {

Figures MeasureCreateRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  client::Client& client = server->client();
  // A job that holds every CPU keeps the others queued, so the figure is not that of launching
  // them. It cannot outlive this process.
  const std::string hold = absl::StrCat("tail --pid=", getpid(), " -f /dev/null");
  const std::string all_cpus = absl::StrCat("cpu=", sysconf(_SC_NPROCESSORS_ONLN));
  ASSIGN_OR_RETURN(const v1::Experiment holder, client.Create(Job(hold, all_cpus)));
  RETURN_IF_ERROR(AwaitPhase(client, holder.id(), v1::PHASE_RUNNING));

  const int count = setup.Samples(4000);
  std::vector<std::string> ids(count);
  const auto create = [&](int number) -> absl::Status {
    ASSIGN_OR_RETURN(const v1::Experiment experiment, client.Create(Job("true", "cpu=1")));
    ids[number] = experiment.id();
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(const double rate, Rate(count, create));

  // One that had run after all could not be cancelled, and would fail the scenario here.
  const auto cancel = [&client](const std::string& id) {
    RETURN_IF_ERROR(client.Cancel(id).status());
    return AwaitPhase(client, id, v1::PHASE_CANCELLED);
  };
  RETURN_IF_ERROR(Rate(count, [&](int number) { return cancel(ids[number]); }).status());
  RETURN_IF_ERROR(cancel(holder.id()));
  return {{{absl::StrCat("durable creates, into the queue, ", kClients, " clients"), rate, "/s"}}};
}

Figures MeasureGetRate(const Setup& setup) {
  ASSIGN_OR_RETURN(const auto server, ScratchServer::Start(setup));
  std::vector<std::string> ids(setup.Samples(100));
  for (std::string& id : ids) {
    ASSIGN_OR_RETURN(id, RunTrue(server->client()));
  }
  const auto get = [&](int number) {
    return server->client().Get(ids[number % ids.size()]).status();
  };
  ASSIGN_OR_RETURN(const double rate, Rate(setup.Samples(40'000), get));
  return {{{absl::StrCat("gRPC gets, ", kClients, " clients"), rate, "/s"}}};
}

}  // namespace slipway::bench

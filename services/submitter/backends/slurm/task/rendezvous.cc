#include "services/submitter/backends/slurm/task/rendezvous.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "common/base/backoff.h"
#include "common/base/files.h"
#include "common/base/host_claim.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/host.h"

namespace slipway::submitter::slurm {
namespace {

// Adds those that have arrived since the last call, as far as there is no gap.
void Gather(const RunDirectory& run, size_t replicas, std::vector<Endpoint>& endpoints) {
  while (endpoints.size() < replicas) {
    const absl::StatusOr<TaskJournal> peer = run.ReadTask(static_cast<int>(endpoints.size()));
    if (!peer.ok() || peer->port == 0) return;
    endpoints.push_back({peer->host, absl::StrCat(peer->port)});
  }
}

std::vector<Endpoint> ReadGathered(const RunDirectory& run) {
  const Fields fields(ReadFile(run.AddressesPath()).value_or(""));
  const std::vector<std::string> hosts = fields.All("host");
  const std::vector<std::string> ports = fields.All("port");
  std::vector<Endpoint> endpoints;
  for (size_t rank = 0; rank < std::min(hosts.size(), ports.size()); ++rank) {
    endpoints.push_back({hosts[rank], ports[rank]});
  }
  return endpoints;
}

}  // namespace

absl::StatusOr<std::vector<Endpoint>> MeetPeers(const RunDirectory& run, int rank, size_t replicas,
                                                Interruptions& interruptions) {
  // It is held until all have theirs, so that no two on a node get the same.
  ASSIGN_OR_RETURN(const HeldPort port, HoldFreePort([](int /*port*/) { return false; }));
  const std::string node(absl::NullSafeStringView(std::getenv("SLURMD_NODENAME")));
  RETURN_IF_ERROR(AppendToFile(run.JournalPath(rank),
                               TaskJournal::EncodeArrival(node, HostName(), port.number)));
  std::vector<Endpoint> endpoints;
  Backoff backoff({.first = absl::Milliseconds(5), .longest = absl::Seconds(2)});
  while (true) {
    if (interruptions.Look() != Interruption::kNone) return std::vector<Endpoint>();
    if (rank == 0) {
      Gather(run, replicas, endpoints);
    } else {
      endpoints = ReadGathered(run);
    }
    if (endpoints.size() == replicas) break;
    interruptions.Wait(-1, backoff.Next());
  }
  if (rank == 0 && replicas > 1) {
    Fields fields;
    for (const Endpoint& one : endpoints) fields.Add("host", one.host).Add("port", one.port);
    RETURN_IF_ERROR(AppendToFile(run.AddressesPath(), fields.bytes()));
  }
  return endpoints;
}

}  // namespace slipway::submitter::slurm

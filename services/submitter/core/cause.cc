#include "services/submitter/core/cause.h"

#include <algorithm>
#include <csignal>
#include <optional>
#include <tuple>
#include <utility>

#include "common/base/proto_time.h"

namespace slipway::submitter {
namespace {

// Python exits with 1 after an exception, unless a library aborts or the replica is stopped while
// it shuts down. A script that handles the exception may choose a code of its own.
bool ExceptionExplainsEnd(const v1::Replica& replica, const CrashReport& report) {
  if (replica.state() == v1::REPLICA_STATE_STOPPED || !HasEnded(replica)) return true;
  if (replica.reason() != v1::REASON_EXIT_CODE) return false;
  const int signal = replica.exit_code() - kSignalExitBase;
  if (signal > 0) return signal == SIGABRT || signal == SIGTERM;
  return replica.exit_code() == 1 || report.ends_with_exception;
}

CrashReport ReadRelevant(const v1::Replica& replica, CauseFinder::ReadReport read) {
  CrashReport report = read(replica);
  if (!ExceptionExplainsEnd(replica, report))
    report = {.lost_peer = report.exception.empty() && report.lost_peer,
              .lines = std::move(report.lines)};
  if (replica.state() == v1::REPLICA_STATE_FAILED && replica.reason() != v1::REASON_EXIT_CODE) {
    report.lost_peer = false;
  }
  return report;
}

// When it was first seen to fail. InfiniteFuture for one that runs and shows no exception.
absl::Time FailureTime(const v1::Replica& replica, const CrashReport& report) {
  if (!report.exception.empty() || replica.state() != v1::REPLICA_STATE_FAILED) return report.time;
  return FromProto(replica.end_time());
}

// The likeliest cause comes first.
enum class Evidence { kFailedAlone, kRaisedThenStopped, kLostPeer };

}  // namespace

const CauseFinder::Symptoms& CauseFinder::SymptomsOf(const Replicas& replicas, int rank,
                                                     ReadReport read) {
  const v1::Replica& replica = replicas[rank];
  const auto [entry, is_new] = symptoms_.try_emplace(rank);
  if (is_new || entry->second.ended != HasEnded(replica)) {
    const CrashReport report = ReadRelevant(replica, read);
    entry->second = {HasEnded(replica), report.lost_peer, FailureTime(replica, report)};
  }
  return entry->second;
}

bool CauseFinder::SuspectsRunningReplica(const Replicas& replicas, int first_exit,
                                         ReadReport read) {
  const auto is_running = [](const v1::Replica& replica) {
    return replica.state() == v1::REPLICA_STATE_RUNNING;
  };
  // The news of a start can come after that of a peer's end.
  if (replicas[first_exit].reason() != v1::REASON_EXIT_CODE ||
      std::ranges::all_of(replicas, HasEnded)) {
    return false;
  }
  absl::Time first_failure = absl::InfiniteFuture();
  absl::Time first_suspect = absl::InfiniteFuture();
  for (int rank = 0; rank < replicas.size(); ++rank) {
    const bool failed = replicas[rank].state() == v1::REPLICA_STATE_FAILED;
    if (!failed && !is_running(replicas[rank])) continue;
    const Symptoms& symptoms = SymptomsOf(replicas, rank, read);
    absl::Time& first = failed ? first_failure : first_suspect;
    if (!symptoms.lost_peer) first = std::min(first, symptoms.time);
  }
  return first_failure == absl::InfiniteFuture() || first_suspect < first_failure;
}

CauseFinder::Finding CauseFinder::Find(const Replicas& replicas, int first_exit, ReadReport read) {
  if (replicas[first_exit].reason() != v1::REASON_EXIT_CODE) {
    return {first_exit, ReadRelevant(replicas[first_exit], read)};
  }
  Finding best;
  std::optional<std::tuple<Evidence, absl::Time, bool>> best_order;
  for (int rank = 0; rank < replicas.size(); ++rank) {
    const v1::Replica& replica = replicas[rank];
    if (replica.state() == v1::REPLICA_STATE_SUCCEEDED) continue;
    CrashReport report = ReadRelevant(replica, read);
    const absl::Time time = FailureTime(replica, report);
    Evidence evidence = report.lost_peer ? Evidence::kLostPeer : Evidence::kFailedAlone;
    if (replica.state() == v1::REPLICA_STATE_STOPPED) {
      // An exception after the stop may be the stop's doing.
      if (report.lost_peer || time > FromProto(replicas[first_exit].end_time())) continue;
      evidence = Evidence::kRaisedThenStopped;
    }
    const std::tuple order(evidence, time, rank != first_exit);
    if (best_order && *best_order <= order) continue;
    best_order = order;
    best = {rank, std::move(report)};
  }
  return best;
}

}  // namespace slipway::submitter

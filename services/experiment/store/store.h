#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "services/experiment/store/archives.h"
#include "services/experiment/store/catalog.h"
#include "services/experiment/store/election.h"
#include "services/experiment/store/events.h"
#include "services/experiment/store/keyring.h"
#include "services/experiment/store/queues.h"
#include "services/experiment/store/records.h"
#include "services/experiment/store/sweeps.h"

namespace slipway::experiment {

// What Prune drops.
struct PruneCutoffs {
  // The log's floor rises past events before this. Those of an experiment that exists stay, for a
  // watch of it. Those of a removed one go once all of them are at or below the floor.
  absl::Time events = absl::InfinitePast();
  // Requests whose experiment was removed before this.
  absl::Time requests = absl::InfinitePast();
  // Snapshots that no experiment has named, and nobody has uploaded, since before this.
  absl::Time snapshots = absl::InfinitePast();
  // Sweeps that ended before this.
  absl::Time sweeps = absl::InfinitePast();
  // About the most rows of each kind that one call touches.
  int limit = 1;
};

// One database, with all that is kept in it. A part that needs less takes one of the bases.
class Store : public RecordStore,
              public EventStore,
              public QueueStore,
              public ArchiveStore,
              public SweepStore,
              public LeaderElection {
 public:
  // Waits for its commit, and says whether more is due.
  virtual absl::StatusOr<bool> Prune(const PruneCutoffs& cutoffs) = 0;
  // The ids of the experiments that ended first, before `time`, and for which IsActive is false.
  virtual absl::StatusOr<std::vector<std::string>> ListEndedBefore(absl::Time time, int limit) = 0;

  // Why the latest commit failed, if it did.
  virtual absl::Status write_trouble() const = 0;
  // Whether its disk is short of room, as far as this process can tell.
  virtual bool disk_is_low() const = 0;

  // Finishes the writes that are under way; later ones are UNAVAILABLE.
  virtual void Close() = 0;

  // The same for all replicas, and for as long as the database lasts.
  virtual const std::string& installation_id() const = 0;

  // What the store seals records with as it writes them.
  virtual const Keyring& keyring() const = 0;

  // The catalog in the same database.
  virtual absl::StatusOr<std::unique_ptr<Catalog>> OpenCatalog() = 0;
};

}  // namespace slipway::experiment

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/namespace_limits.h"
#include "services/experiment/model/record.pb.h"
#include "services/experiment/store/catalog.h"
#include "slipway/internal/v1/event_log_service.pb.h"

namespace slipway::experiment {

using RecordPtr = std::shared_ptr<const Record>;

// Scopes a `request_id`.
struct RequestKey {
  std::string owner;
  std::string name_space;
  std::string request_id;
};

// What an earlier request made. It outlives its experiment, so a late repeat starts nothing.
struct PastRequest {
  std::string experiment_id;
  v1::ExperimentSpec spec;
};

// Empty fields match everything.
struct ListQuery {
  std::string name_space;
  // In place of `name_space`: any of these.
  std::vector<std::string> name_spaces;
  std::string name;
  std::string owner;
  std::string tag;
  v1::Phase phase = v1::PHASE_UNSPECIFIED;
  // Zero, or the `next` of the page before.
  uint64_t cursor = 0;
  int limit = 1;
};

struct ListPage {
  std::vector<v1::Experiment> experiments;
  // Zero on the last page.
  uint64_t next = 0;
  // The head of the event log in the snapshot that the page was read from.
  uint64_t sequence = 0;
};

struct Leadership {
  // Higher than that of any earlier leader, even after a restore.
  uint64_t epoch = 0;
  uint64_t sequence = 0;
  // The store has ever been put back from a backup.
  bool restored = false;
};

// What the store holds at one point of its log.
struct Totals {
  uint64_t sequence = 0;
  // Experiments, with no tombstones.
  std::map<v1::Phase, int64_t> by_phase;
};

// One that would lead. Its terms follow each other, and each begins with all that it must know.
struct ElectionCallbacks {
  // `active` is as ListActive gives it.
  std::function<void(const Leadership&, std::vector<RecordPtr> active)> elected;
  // During a term: a record as it now is, whichever replica has changed it.
  std::function<void(const RecordPtr&)> changed;
  std::function<void()> deposed;
};

// What Prune drops.
struct PruneCutoffs {
  // The log's floor rises past events before this. Those of an experiment that exists stay, for a
  // watch of it. Those of a removed one go once all of them are at or below the floor.
  absl::Time events = absl::InfinitePast();
  // Requests whose experiment was removed before this.
  absl::Time requests = absl::InfinitePast();
  // Snapshots that no experiment has named, and nobody has uploaded, since before this.
  absl::Time snapshots = absl::InfinitePast();
  // About the most rows of each kind that one call touches.
  int limit = 1;
};

// Experiments and their event log. Thread-safe.
//
// A write commits a record with its events in one synced transaction, and numbers the events in
// commit order with no gaps. Writes take effect in the order of the calls. Mutations, listeners
// and completions run on the store's own thread, and must not wait for the store.
//
// Several replicas may each have a store on one database. Their writes take turns, so all of this
// holds across them. A write that fails as UNAVAILABLE may still have been committed.
class Store {
 public:
  // Must have no effect but on the record, and none on that if it fails.
  using Mutation = std::function<absl::StatusOr<Change>(Record&)>;
  // Gets the record as committed, or why nothing was.
  using Done = std::function<void(absl::StatusOr<RecordPtr>)>;
  // Hears of each change that this store commits, in order, before its writer does.
  using Listener = std::function<void(const RecordPtr&, const Change&)>;
  // Hears the totals at once, and after the commits of any replica, before listeners do.
  using Follower = std::function<void(const Totals&)>;

  virtual ~Store() = default;

  // Only before the first write, and before Contend.
  virtual void AddListener(Listener listener) = 0;
  virtual void AddFollower(Follower follower) = 0;
  virtual void SetLimits(NamespaceLimits limits) = 0;

  // ALREADY_EXISTS if `request` has been used. Else ApplyLimits decides, in the same transaction.
  virtual void Insert(Record record, Change change, std::optional<RequestKey> request,
                      Done done) = 0;
  // NOT_FOUND if there is no record. Tombstones are records.
  virtual void Mutate(const std::string& id, Mutation mutation, Done done) = 0;
  // As Mutate, but ABORTED once there has been a later leader than that of `epoch`.
  virtual void MutateAsLeader(uint64_t epoch, const std::string& id, Mutation mutation,
                              Done done) = 0;
  // Drops a record; its events stay.
  virtual void Remove(const std::string& id, Done done) = 0;

  // Lifts the hold of the namespace's oldest experiment that awaits a place. NOT_FOUND if none
  // does, or no place is free.
  virtual void GivePlace(const std::string& name_space, Done done) = 0;
  // Waits for its commit, and says whether more is due.
  virtual absl::StatusOr<bool> Prune(const PruneCutoffs& cutoffs) = 0;

  // Waits for its commit. FAILED_PRECONDITION if `owner` has too many that no experiment names.
  virtual absl::Status PutSnapshot(const std::string& id, const std::string& owner,
                                   const std::string& archive) = 0;
  // INVALID_ARGUMENT if there is none, as is the write of a record that names it.
  virtual absl::Status CheckSnapshot(const std::string& id) = 0;
  virtual absl::StatusOr<std::string> GetSnapshot(const std::string& id) = 0;

  // Finishes the writes that are under way; later ones are UNAVAILABLE.
  virtual void Close() = 0;

  virtual absl::StatusOr<Record> Get(const std::string& id) = 0;
  virtual absl::StatusOr<std::optional<PastRequest>> FindRequest(const RequestKey& key) = 0;
  // Newest first, with no tombstones. A page is cut short once it is large.
  virtual absl::StatusOr<ListPage> List(const ListQuery& query) = 0;
  // Oldest first: the records for which IsActive holds.
  virtual absl::StatusOr<std::vector<RecordPtr>> ListActive() = 0;
  // Those in which an experiment awaits a place.
  virtual absl::StatusOr<std::vector<std::string>> ListWaitingNamespaces() = 0;
  // The ids of the experiments that ended first, before `time`, and for which IsActive is false.
  virtual absl::StatusOr<std::vector<std::string>> ListEndedBefore(absl::Time time, int limit) = 0;
  // As EventLogService.ListEvents. A cursor past the head is OUT_OF_RANGE. So is one below the
  // floor, unless it is 0 or, with `experiment_id`, one of that experiment's own events.
  virtual absl::StatusOr<internal::v1::ListEventsResponse> ListEvents(
      const internal::v1::ListEventsRequest& request) = 0;

  // Joins the replicas, of which one leads at a time. If none does, `callbacks` has been elected by
  // the time that this returns. Only once.
  virtual absl::Status Contend(ElectionCallbacks callbacks) = 0;
  // Leaves the lead to the others for good.
  virtual void Withdraw() = 0;

  // The same for all replicas, and for as long as the database lasts.
  virtual const std::string& installation_id() const = 0;

  // The catalog in the same database.
  virtual absl::StatusOr<std::unique_ptr<Catalog>> OpenCatalog() = 0;
};

absl::Status NoSuchExperiment(const std::string& id);
absl::Status CursorBelowFloor(uint64_t cursor);

// Makes one write through `start`, and waits for it.
absl::StatusOr<RecordPtr> Await(const std::function<void(Store::Done)>& start);

}  // namespace slipway::experiment

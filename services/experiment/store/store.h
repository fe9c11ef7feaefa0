#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/experiment/change.h"
#include "services/experiment/record.pb.h"
#include "services/experiment/store/catalog.h"
#include "slipway/v1/event_log_service.pb.h"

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

struct Lead {
  std::string installation_id;
  // Higher than that of any earlier leader, even after a restore.
  uint64_t epoch = 0;
  uint64_t sequence = 0;
};

// Experiments and their event log. Thread-safe.
//
// A write commits a record with its events in one synced transaction, and numbers the events in
// commit order with no gaps. Writes take effect in the order of the calls. Mutations, listeners
// and completions run on the store's own thread, and must not wait for the store.
class Store {
 public:
  // Must have no effect but on the record, and none on that if it fails.
  using Mutation = std::function<absl::StatusOr<Change>(Record&)>;
  // Gets the record as committed, or why nothing was.
  using Done = std::function<void(absl::StatusOr<RecordPtr>)>;
  // Hears of each committed change, in order, before its writer does.
  using Listener = std::function<void(const RecordPtr&, const Change&)>;

  virtual ~Store() = default;

  // Only before the first write.
  virtual void AddListener(Listener listener) = 0;

  // ALREADY_EXISTS if `request` has been used.
  virtual void Insert(Record record, Change change, std::optional<RequestKey> request,
                      Done done) = 0;
  // NOT_FOUND if there is no record. Tombstones are records.
  virtual void Mutate(const std::string& id, Mutation mutation, Done done) = 0;
  // Drops a record; its events stay.
  virtual void Remove(const std::string& id, Done done) = 0;

  // Finishes the writes that are under way; later ones are UNAVAILABLE.
  virtual void Close() = 0;

  virtual absl::StatusOr<Record> Get(const std::string& id) = 0;
  virtual absl::StatusOr<std::optional<PastRequest>> FindRequest(const RequestKey& key) = 0;
  // Newest first, with no tombstones. A page is cut short once it is large.
  virtual absl::StatusOr<ListPage> List(const ListQuery& query) = 0;
  // Oldest first: the records for which IsActive holds.
  virtual absl::StatusOr<std::vector<RecordPtr>> ListActive() = 0;
  virtual absl::StatusOr<std::map<v1::Phase, int64_t>> CountByPhase() = 0;
  // As EventLogService.ListEvents; OUT_OF_RANGE for a cursor that the log does not hold.
  virtual absl::StatusOr<v1::ListEventsResponse> ListEvents(
      const v1::ListEventsRequest& request) = 0;

  // Only before the first write.
  virtual absl::StatusOr<Lead> TakeLead() = 0;

  // The catalog in the same database.
  virtual absl::StatusOr<std::unique_ptr<Catalog>> OpenCatalog() = 0;
};

absl::Status NoSuchExperiment(const std::string& id);

// Makes one write through `start`, and waits for it.
absl::StatusOr<RecordPtr> Await(const std::function<void(Store::Done)>& start);

}  // namespace slipway::experiment

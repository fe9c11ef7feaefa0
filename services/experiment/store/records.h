#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/quota_state.h"
#include "services/experiment/model/record.pb.h"
#include "services/experiment/store/list_query.h"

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

// A record to insert.
struct Insertion {
  // Decides on the record, which it may change, from its namespace's usage.
  using Admit = std::function<absl::Status(const QuotaUsage&, Record&, Change&)>;

  Record record;
  Change change;
  std::optional<RequestKey> request;
  // May be empty.
  Admit admit;
  // May be empty. Once nothing can refuse the record, this may take it out of the queue. It is
  // given the epoch of the store's leader.
  std::function<void(uint64_t epoch, Record&, Change&)> leave_queue;
};

// The records of experiments. Thread-safe.
//
// A write commits a record with its events in one synced transaction, and numbers the events in
// commit order with no gaps. What it means for the experiments that wait for that one, or for the
// one that it continues, is in the same transaction. Writes take effect in the order of the calls.
// Mutations, listeners and completions run on the store's own thread, and must not wait for the
// store.
//
// Several replicas may each have a store on one database. Their writes take turns, so all of this
// holds across them. A write that fails as UNAVAILABLE may still have been committed.
class RecordStore {
 public:
  // Must have no effect but on the record, and none on that if it fails.
  using Mutation = std::function<absl::StatusOr<Change>(Record&)>;
  // Gets the record as committed, or why nothing was.
  using Done = std::function<void(absl::StatusOr<RecordPtr>)>;
  // Hears of each change that this store commits, in order, before its writer does.
  using Listener = std::function<void(const RecordPtr&, const Change&)>;
  using Admit = Insertion::Admit;
  using DoneAll = std::function<void(absl::StatusOr<std::vector<RecordPtr>>)>;

  virtual ~RecordStore() = default;

  // Only before the first write.
  virtual void AddListener(Listener listener) = 0;

  // All or none. ALREADY_EXISTS if a request has been used. Each `admit` decides in the same
  // transaction, and counts the records before its own. Related records that have changed come
  // last.
  virtual void InsertAll(std::vector<Insertion> records, DoneAll done) = 0;
  void Insert(Record record, Change change, std::optional<RequestKey> request, Admit admit,
              Done done);
  // NOT_FOUND if there is no record. Tombstones are records.
  virtual void Mutate(const std::string& id, Mutation mutation, Done done) = 0;
  // As Mutate, but ABORTED once there has been a later leader than that of `epoch`.
  virtual void MutateAsLeader(uint64_t epoch, const std::string& id, Mutation mutation,
                              Done done) = 0;
  // Drops a record and its attempts; its events stay.
  virtual void Remove(const std::string& id, Done done) = 0;

  virtual absl::StatusOr<Record> Get(const std::string& id) = 0;
  // A record's experiment with its earlier attempts, as ExperimentView puts it together.
  virtual absl::StatusOr<v1::Experiment> WithAttempts(v1::Experiment experiment) = 0;
  // Up to `limit` of a record's attempts in full, from number `first`: at least one if there is
  // any, and no more than fill a page.
  virtual absl::StatusOr<std::vector<v1::Attempt>> ListAttempts(const Record& record, int first,
                                                                int limit) = 0;
  virtual absl::StatusOr<std::optional<PastRequest>> FindRequest(const RequestKey& key) = 0;
  // With no tombstones. A page is cut short once it is large.
  virtual absl::StatusOr<ListPage> List(const ListQuery& query) = 0;
  // Oldest first: the records for which IsActive holds, and IsOnlyQueued does not.
  virtual absl::StatusOr<std::vector<RecordPtr>> ListActive() = 0;
};

absl::Status NoSuchExperiment(const std::string& id);

// A completion for a write of at most one record.
RecordStore::DoneAll DoneWithOne(RecordStore::Done done);

// Makes one write through `start`, which it hands the completion.
template <typename Value, typename Start>
std::future<absl::StatusOr<Value>> FutureOf(const Start& start) {
  const auto result = std::make_shared<std::promise<absl::StatusOr<Value>>>();
  auto future = result->get_future();
  start([result](absl::StatusOr<Value> value) { result->set_value(std::move(value)); });
  return future;
}

// The same, and waits for it.
absl::StatusOr<RecordPtr> Await(const std::function<void(RecordStore::Done)>& start);

}  // namespace slipway::experiment

#include "services/experiment/store/sql/sql_store.h"

#include <condition_variable>
#include <deque>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/disk.h"
#include "common/base/log.h"
#include "common/base/mutex.h"
#include "common/base/status_macros.h"
#include "services/experiment/model/experiment_view.h"
#include "services/experiment/store/sql/attempt_table.h"
#include "services/experiment/store/sql/commit_notifier.h"
#include "services/experiment/store/sql/listing.h"
#include "services/experiment/store/sql/record_writes.h"
#include "services/experiment/store/sql/snapshot_tables.h"
#include "services/experiment/store/sql/sql_catalog.h"
#include "services/experiment/store/sql/sweep_tables.h"
#include "services/experiment/store/sql/tables.h"
#include "services/experiment/store/sql/upkeep.h"

namespace slipway::experiment {
namespace {

using tables::StoreHead;

// Bounds how long the first write of a commit waits for the last.
constexpr size_t kMaxWritesInCommit = 512;
// A start reads the events since the totals were saved.
constexpr uint64_t kEventsBetweenTotals = 500;

struct Write {
  // An error must come before the first statement that changes anything.
  using Apply = std::function<absl::StatusOr<Written>(Sql&, StoreHead&)>;

  Apply apply;
  Store::DoneAll done;
  absl::StatusOr<Written> result = absl::UnknownError("not applied");
};

absl::Status RequireEpoch(const StoreHead& position, uint64_t epoch) {
  return position.epoch == epoch ? absl::OkStatus()
                                 : absl::AbortedError("a later leader has taken over");
}

class SqlStore : public Store {
 public:
  SqlStore(SqlStoreParts parts, std::string installation_id, Totals totals)
      : parts_(std::move(parts)),
        installation_id_(std::move(installation_id)),
        notifier_(*parts_.writer, parts_.leader_lock.get(), std::move(totals)) {}

  ~SqlStore() override { SqlStore::Close(); }

  void AddListener(Listener listener) override { listeners_.push_back(std::move(listener)); }

  void AddFollower(Follower follower) override {
    const MutexLock lock(turn_mutex_);
    notifier_.AddFollower(std::move(follower));
  }

  void InsertAll(std::vector<Insertion> records, DoneAll done) override {
    if (absl::Status room = RequireRoom(); !room.ok()) return done(std::move(room));
    for (Insertion& one : records) SealRecord(keyring(), one.record);
    auto apply = [this, records = std::move(records)](Sql& database, StoreHead& position) mutable {
      return InsertRecords(database, position, keyring(), records);
    };
    Enqueue({std::move(apply), std::move(done)});
  }

  void Mutate(const std::string& id, Mutation mutation, Done done) override {
    auto apply = [this, id, mutation = std::move(mutation)](Sql& database, StoreHead& position) {
      return MutateRecord(database, position, keyring(), id, mutation);
    };
    Enqueue({std::move(apply), DoneWithOne(std::move(done))});
  }

  void MutateAsLeader(uint64_t epoch, const std::string& id, Mutation mutation,
                      Done done) override {
    auto apply = [this, epoch, id, mutation = std::move(mutation)](
                     Sql& database, StoreHead& position) -> absl::StatusOr<Written> {
      RETURN_IF_ERROR(RequireEpoch(position, epoch));
      return MutateRecord(database, position, keyring(), id, mutation);
    };
    Enqueue({std::move(apply), DoneWithOne(std::move(done))});
  }

  void Remove(const std::string& id, Done done) override {
    auto apply = [id](Sql& database, StoreHead& /*position*/) { return DropRecord(database, id); };
    Enqueue({std::move(apply), DoneWithOne(std::move(done))});
  }

  void FollowQueues(QueueFollower follower) override {
    const MutexLock lock(turn_mutex_);
    notifier_.FollowQueues(std::move(follower));
  }

  absl::Status Configure(const std::string& target, const std::string& name_space,
                         absl::FunctionRef<absl::Status(QueueSettings&)> change) override {
    const auto apply = [&](Sql& database, StoreHead& position) -> absl::StatusOr<Written> {
      RETURN_IF_ERROR(tables::ChangeSettings(database, target, name_space, change));
      ++position.settings_version;
      return Written();
    };
    return WriteAndWait(apply);
  }

  absl::Status ScanUsage(
      absl::Time start, absl::Time end,
      absl::FunctionRef<absl::Status(const UsageEntry&, absl::Duration)> take) override {
    absl::Status scanned;
    RETURN_IF_ERROR(parts_.pool->Read(
        [&](Sql& database) { scanned = tables::ScanUsage(database, start, end, take); }));
    return scanned;
  }

  absl::StatusOr<bool> Prune(const PruneCutoffs& cutoffs) override {
    bool more = false;
    const auto apply = [&](Sql& database, StoreHead& /*position*/) {
      more = tables::Prune(database, cutoffs);
      return Written();
    };
    RETURN_IF_ERROR(WriteAndWait(apply));
    return more;
  }

  absl::Status PutSnapshot(const std::string& id, const std::string& owner,
                           const std::string& archive) override {
    RETURN_IF_ERROR(RequireRoom());
    const auto apply = [&](Sql& database, StoreHead& /*position*/) -> absl::StatusOr<Written> {
      RETURN_IF_ERROR(tables::PutSnapshot(database, id, owner, archive));
      return Written();
    };
    return WriteAndWait(apply);
  }

  absl::Status CheckSnapshot(const std::string& id) override {
    absl::Status found;
    RETURN_IF_ERROR(
        parts_.pool->Read([&](Sql& database) { found = tables::CheckSnapshot(database, id); }));
    return found;
  }

  absl::StatusOr<std::string> GetSnapshot(const std::string& id) override {
    return Read<std::string>(tables::GetSnapshot, id);
  }

  absl::Status InsertSweep(const StoredSweep& sweep, Record pattern,
                           const std::optional<RequestKey>& request) override {
    RETURN_IF_ERROR(RequireRoom());
    SealRecord(keyring(), pattern);
    return WriteAndWait([&](Sql& database, StoreHead& /*position*/) -> absl::StatusOr<Written> {
      RETURN_IF_ERROR(tables::InsertSweep(database, sweep, pattern, request));
      return Written();
    });
  }

  absl::Status AdvanceSweep(uint64_t epoch, SweepStep step) override {
    if (!step.experiments.empty()) RETURN_IF_ERROR(RequireRoom());
    return WriteAndWait([&](Sql& database, StoreHead& position) -> absl::StatusOr<Written> {
      RETURN_IF_ERROR(RequireEpoch(position, epoch));
      RETURN_IF_ERROR(tables::CheckSweepStep(database, step));
      ASSIGN_OR_RETURN(Written written,
                       InsertRecords(database, position, keyring(), step.experiments));
      tables::StoreSweepStep(database, step);
      return written;
    });
  }

  absl::StatusOr<StoredSweep> MutateSweep(
      const std::string& id, absl::FunctionRef<absl::Status(StoredSweep&)> change) override {
    StoredSweep sweep;
    const auto apply = [&](Sql& database, StoreHead& /*position*/) -> absl::StatusOr<Written> {
      ASSIGN_OR_RETURN(sweep, tables::GetSweep(database, id));
      const bool had_ended = sweep.shown().status().has_end_time();
      RETURN_IF_ERROR(change(sweep));
      if (!had_ended) tables::UpdateSweep(database, sweep);
      return Written();
    };
    RETURN_IF_ERROR(WriteAndWait(apply));
    return sweep;
  }

  absl::StatusOr<StoredSweep> RemoveSweep(
      const std::string& id, absl::FunctionRef<absl::Status(const StoredSweep&)> check) override {
    StoredSweep sweep;
    const auto apply = [&](Sql& database, StoreHead& /*position*/) -> absl::StatusOr<Written> {
      ASSIGN_OR_RETURN(sweep, tables::GetSweep(database, id));
      RETURN_IF_ERROR(check(sweep));
      tables::RemoveSweep(database, id);
      return Written();
    };
    RETURN_IF_ERROR(WriteAndWait(apply));
    return sweep;
  }

  absl::StatusOr<StoredSweep> GetSweep(const std::string& id) override {
    return Read<StoredSweep>(tables::GetSweep, id);
  }

  absl::StatusOr<Record> GetSweepPattern(const std::string& id) override {
    return Read<Record>(tables::GetSweepPattern, id);
  }

  absl::StatusOr<std::string> FindSweepRequest(const RequestKey& key) override {
    return Read<std::string>(tables::FindSweepRequest, key);
  }

  absl::StatusOr<SweepPage> ListSweeps(const SweepQuery& query) override {
    return Read<SweepPage>(tables::ListSweeps, query);
  }

  absl::StatusOr<std::vector<StoredSweep>> ListRunningSweeps() override {
    return Read<std::vector<StoredSweep>>(tables::ListRunningSweeps);
  }

  absl::StatusOr<std::vector<StoredTrial>> ListTrials(const std::string& id, int first,
                                                      int limit) override {
    return Read<std::vector<StoredTrial>>(tables::ListTrials, id, first, limit);
  }

  absl::Status write_trouble() const override {
    const MutexLock lock(trouble_mutex_);
    return write_trouble_;
  }

  bool disk_is_low() const override {
    return absl::IsResourceExhausted(write_trouble()) ||
           (parts_.reserve != nullptr && DiskSpace::Of(parts_.directory).IsLow());
  }

  void Close() override {
    SqlStore::Withdraw();
    {
      const MutexLock lock(queue_mutex_);
      closed_ = true;
    }
    queue_changed_.notify_one();
    if (committer_.joinable()) committer_.join();
  }

  absl::StatusOr<Record> Get(const std::string& id) override {
    return Read<Record>(tables::GetRecord, id);
  }

  absl::StatusOr<v1::Experiment> WithAttempts(v1::Experiment experiment) override {
    if (experiment.status().attempts(0).number() == 1) {
      return ExperimentView(std::move(experiment)).Finish();
    }
    return Read<v1::Experiment>(tables::WithAttempts, experiment);
  }

  absl::StatusOr<std::vector<v1::Attempt>> ListAttempts(const Record& record, int first,
                                                        int limit) override {
    return Read<std::vector<v1::Attempt>>(tables::ListAttempts, record, first, limit);
  }

  absl::StatusOr<std::optional<PastRequest>> FindRequest(const RequestKey& key) override {
    return Read<std::optional<PastRequest>>(tables::FindRequest, key);
  }

  absl::StatusOr<ListPage> List(const ListQuery& query) override {
    return Read<ListPage>(tables::List, query);
  }

  absl::StatusOr<std::vector<RecordPtr>> ListActive() override {
    return Read<std::vector<RecordPtr>>(tables::ListActive);
  }

  absl::StatusOr<std::vector<std::string>> ListEndedBefore(absl::Time time, int limit) override {
    return Read<std::vector<std::string>>(tables::ListEndedBefore, time, limit);
  }

  absl::StatusOr<internal::v1::ListEventsResponse> ListEvents(
      const internal::v1::ListEventsRequest& request) override {
    return Read<internal::v1::ListEventsResponse>(tables::ListEvents, request);
  }

  absl::Status Contend(ElectionCallbacks callbacks) override {
    const MutexLock lock(turn_mutex_);
    if (parts_.leader_lock != nullptr) parts_.leader_lock->Start([this] { Wake(); });
    return notifier_.Contend(std::move(callbacks));
  }

  void Withdraw() override {
    if (parts_.leader_lock == nullptr) return;
    parts_.leader_lock->Stop();
    const MutexLock lock(turn_mutex_);
    notifier_.FollowLock();
  }

  const std::string& installation_id() const override { return installation_id_; }

  const Keyring& keyring() const override { return parts_.keyring; }

  absl::StatusOr<std::unique_ptr<Catalog>> OpenCatalog() override {
    return MakeSqlCatalog(parts_.pool);
  }

 private:
  template <typename Result, typename Query, typename... Arguments>
  absl::StatusOr<Result> Read(Query query, const Arguments&... arguments) {
    absl::StatusOr<Result> result;
    RETURN_IF_ERROR(
        parts_.pool->Read([&](Sql& database) { result = query(database, arguments...); }));
    return result;
  }

  absl::Status WriteAndWait(const Write::Apply& apply) {
    return Await([&](Done done) { Enqueue({apply, DoneWithOne(std::move(done))}); }).status();
  }

  // What is left is for results, cancels and deletes.
  absl::Status RequireRoom() const {
    if (parts_.reserve == nullptr || !DiskSpace::Of(parts_.directory).IsFull())
      return absl::OkStatus();
    return absl::ResourceExhaustedError(
        "the server's disk is full, so it takes nothing new; delete experiments, or make room");
  }

  void Wake() {
    const MutexLock lock(queue_mutex_);
    woken_ = true;
    queue_changed_.notify_one();
  }

  void Enqueue(Write write) {
    MutexLock lock(queue_mutex_);
    if (closed_) {
      lock.unlock();
      write.done(absl::UnavailableError("the experiment service is shutting down"));
      return;
    }
    queue_.push_back(std::move(write));
    lock.unlock();
    queue_changed_.notify_one();
  }

  // Empty if the store has only been woken. Nothing once it is closed and drained.
  std::optional<std::vector<Write>> NextGroup() {
    MutexLock lock(queue_mutex_);
    queue_changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_mutex_) {
      return closed_ || woken_ || !queue_.empty();
    });
    if (closed_ && queue_.empty()) return std::nullopt;
    woken_ = false;
    std::vector<Write> group;
    while (!queue_.empty() && group.size() < kMaxWritesInCommit) {
      group.push_back(std::move(queue_.front()));
      queue_.pop_front();
    }
    return group;
  }

  void CommitUntilClosed() {
    while (std::optional<std::vector<Write>> group = NextGroup()) {
      const MutexLock lock(turn_mutex_);
      notifier_.FollowLock();
      if (group->empty()) {
        notifier_.CatchUp();
      } else {
        Commit(*group);
      }
      notifier_.LoadQueuesIfStale();
    }
  }

  void Commit(std::vector<Write>& group) ABSL_EXCLUSIVE_LOCKS_REQUIRED(turn_mutex_) {
    Sql& database = *parts_.writer;
    CommitNotifier::Commits commits;
    const absl::Status commit = database.Write([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(turn_mutex_) {
      commits = notifier_.ReadCommits();
      StoreHead position{commits.totals.sequence, commits.epoch, commits.settings_version};
      const uint64_t first = position.head;
      for (Write& write : group) {
        write.result = write.apply(database, position);
        if (!write.result.ok()) continue;
        for (const auto& [record, change] : *write.result) {
          if (change.modified) commits.Add(record, change);
        }
      }
      notifier_.ReadSettings(position.settings_version, commits);
      if (position.head / kEventsBetweenTotals != first / kEventsBetweenTotals) {
        tables::SaveTotals(database, commits.totals);
      }
    });
    if (parts_.reserve != nullptr) parts_.reserve->Refill();
    {
      const MutexLock lock(trouble_mutex_);
      write_trouble_ = commit;
    }
    if (commit.ok()) {
      notifier_.Announce(std::move(commits));
    } else {
      log::Error("a commit failed", {{"error", commit}});
      notifier_.OnFailedCommit();
    }
    for (Write& write : group) Complete(write, commit);
  }

  void Complete(Write& write, const absl::Status& commit) {
    if (!commit.ok()) return write.done(commit);
    if (!write.result.ok()) return write.done(write.result.status());
    std::vector<RecordPtr> records;
    for (const auto& [record, change] : *write.result) {
      records.push_back(record);
      if (!change.modified) continue;
      for (const Listener& listener : listeners_) listener(record, change);
    }
    write.done(std::move(records));
  }

  const SqlStoreParts parts_;
  const std::string installation_id_;
  std::vector<Listener> listeners_;

  // Also guards the writer.
  Mutex turn_mutex_;
  CommitNotifier notifier_ ABSL_GUARDED_BY(turn_mutex_);

  mutable Mutex trouble_mutex_;
  absl::Status write_trouble_ ABSL_GUARDED_BY(trouble_mutex_);

  Mutex queue_mutex_;
  std::condition_variable queue_changed_;
  std::deque<Write> queue_ ABSL_GUARDED_BY(queue_mutex_);
  bool woken_ ABSL_GUARDED_BY(queue_mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(queue_mutex_) = false;

  std::thread committer_{[this] { CommitUntilClosed(); }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqlStore(SqlStoreParts parts) {
  Sql& database = *parts.writer;
  std::string installation_id;
  bool lacks_backfill = false;
  RETURN_IF_ERROR(database.Write([&] {
    installation_id = tables::Install(database);
    lacks_backfill = database.QueryInteger("SELECT count(*) FROM backfill") > 0;
  }));
  if (lacks_backfill) log::Info("indexing the experiments of an earlier release");
  while (lacks_backfill) {
    RETURN_IF_ERROR(
        database.Write([&] { lacks_backfill = tables::Backfill(database, parts.keyring); }));
  }
  if (parts.reserve != nullptr) parts.reserve->Refill();
  Totals totals;
  RETURN_IF_ERROR(database.Read([&] {
    totals =
        CommitNotifier(database, nullptr, tables::ReadSavedTotals(database)).ReadCommits().totals;
  }));
  return std::make_unique<SqlStore>(std::move(parts), std::move(installation_id),
                                    std::move(totals));
}

}  // namespace slipway::experiment

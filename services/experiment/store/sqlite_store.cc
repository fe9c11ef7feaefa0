#include "services/experiment/store/sqlite_store.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/sqlite/database.h"
#include "services/experiment/limits/places.h"
#include "services/experiment/store/sqlite_backup.h"
#include "services/experiment/store/sqlite_catalog.h"
#include "services/experiment/store/sqlite_tables.h"
#include "services/experiment/store/sqlite_upkeep.h"

namespace slipway::experiment {
namespace {

using sqlite::Database;

// Bounds how long the first write of a commit waits for the last.
constexpr size_t kMaxWritesInCommit = 512;
constexpr size_t kMaxIdleReaders = 8;

struct Written {
  RecordPtr record;
  Change change;
};

struct Write {
  // An error must come before the first statement that changes anything.
  std::function<absl::StatusOr<Written>(Database&)> apply;
  Store::Done done;
  absl::StatusOr<Written> result = absl::UnknownError("not applied");
};

absl::StatusOr<Written> MutateRecord(Database& database, const std::string& id,
                                     const Store::Mutation& mutation) {
  ASSIGN_OR_RETURN(Record record, tables::GetRecord(database, id));
  const auto old_tags = record.experiment().spec().meta().tags();
  ASSIGN_OR_RETURN(Change change, mutation(record));
  if (change.modified) {
    tables::AppendEvents(database, change.events, record);
    tables::UpdateRecord(database, record, old_tags);
  }
  return Written{std::make_shared<const Record>(std::move(record)), std::move(change)};
}

class SqliteStore : public Store {
 public:
  SqliteStore(FileDescriptor lock, std::string path, std::unique_ptr<Database> writer)
      : lock_(std::move(lock)), path_(std::move(path)), writer_(std::move(writer)) {}

  ~SqliteStore() override { SqliteStore::Close(); }

  void AddListener(Listener listener) override { listeners_.push_back(std::move(listener)); }

  void SetLimits(NamespaceLimits limits) override { limits_ = std::move(limits); }

  void Insert(Record record, Change change, std::optional<RequestKey> request, Done done) override {
    auto apply = [this, record = std::move(record), change = std::move(change),
                  request =
                      std::move(request)](Database& database) mutable -> absl::StatusOr<Written> {
      if (request) {
        ASSIGN_OR_RETURN(const auto past, tables::FindRequest(database, *request));
        if (past) return absl::AlreadyExistsError("the request id has been used");
      }
      const std::string& name_space = record.experiment().spec().meta().namespace_();
      if (const Limits& limits = limits_.Of(name_space); limits.any()) {
        RETURN_IF_ERROR(ApplyLimits(limits, tables::UsageOf(database, name_space), record, change));
      }
      if (request) tables::InsertRequest(database, *request, record);
      tables::AppendEvents(database, change.events, record);
      tables::InsertRecord(database, record);
      return Written{std::make_shared<const Record>(std::move(record)), std::move(change)};
    };
    Enqueue({std::move(apply), std::move(done)});
  }

  void Mutate(const std::string& id, Mutation mutation, Done done) override {
    auto apply = [id, mutation = std::move(mutation)](Database& database) {
      return MutateRecord(database, id, mutation);
    };
    Enqueue({std::move(apply), std::move(done)});
  }

  void Remove(const std::string& id, Done done) override {
    auto apply = [id](Database& database) -> absl::StatusOr<Written> {
      ASSIGN_OR_RETURN(Record record, tables::GetRecord(database, id));
      tables::RemoveRecord(database, record);
      return Written{std::make_shared<const Record>(std::move(record))};
    };
    Enqueue({std::move(apply), std::move(done)});
  }

  void GivePlace(const std::string& name_space, Done done) override {
    auto apply = [this, name_space](Database& database) -> absl::StatusOr<Written> {
      if (!CanGivePlace(limits_.Of(name_space), tables::UsageOf(database, name_space))) {
        return absl::NotFoundError("no experiment can be given a place");
      }
      return MutateRecord(database, tables::FirstAwaiting(database, name_space),
                          [](Record& record) { return SetHold(record, "", absl::Now()); });
    };
    Enqueue({std::move(apply), std::move(done)});
  }

  absl::StatusOr<bool> Prune(const Horizon& horizon) override {
    bool more = false;
    const auto apply = [&](Database& database) {
      more = tables::Prune(database, horizon);
      return Written();
    };
    RETURN_IF_ERROR(Await([&](Done done) { Enqueue({apply, std::move(done)}); }).status());
    return more;
  }

  void Close() override {
    {
      const std::lock_guard lock(queue_mutex_);
      closed_ = true;
    }
    queue_changed_.notify_one();
    if (committer_.joinable()) committer_.join();
  }

  absl::StatusOr<Record> Get(const std::string& id) override {
    return Read<Record>(tables::GetRecord, id);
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

  absl::StatusOr<std::map<v1::Phase, int64_t>> CountByPhase() override {
    return Read<std::map<v1::Phase, int64_t>>(tables::CountByPhase);
  }

  absl::StatusOr<std::vector<std::string>> ListWaitingNamespaces() override {
    return Read<std::vector<std::string>>(tables::ListWaitingNamespaces);
  }

  absl::StatusOr<std::vector<std::string>> ListEndedBefore(absl::Time time, int limit) override {
    return Read<std::vector<std::string>>(tables::ListEndedBefore, time, limit);
  }

  absl::StatusOr<v1::ListEventsResponse> ListEvents(const v1::ListEventsRequest& request) override {
    return Read<v1::ListEventsResponse>(tables::ListEvents, request);
  }

  absl::StatusOr<Lead> TakeLead() override {
    Lead lead;
    RETURN_IF_ERROR(writer_->Write([&] { lead = tables::TakeLead(*writer_); }));
    return lead;
  }

  absl::StatusOr<std::unique_ptr<Catalog>> OpenCatalog() override {
    ASSIGN_OR_RETURN(std::unique_ptr<Database> database, tables::Open(path_));
    return MakeSqliteCatalog(std::move(database));
  }

 private:
  // Runs `query` on one snapshot, through a connection that no other thread is using.
  template <typename Result, typename Query, typename... Arguments>
  absl::StatusOr<Result> Read(Query query, const Arguments&... arguments) {
    ASSIGN_OR_RETURN(std::unique_ptr<Database> reader, TakeReader());
    absl::StatusOr<Result> result;
    RETURN_IF_ERROR(reader->Read([&] { result = query(*reader, arguments...); }));
    const std::lock_guard lock(readers_mutex_);
    if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(reader));
    return result;
  }

  absl::StatusOr<std::unique_ptr<Database>> TakeReader() {
    if (const std::lock_guard lock(readers_mutex_); !idle_readers_.empty()) {
      std::unique_ptr<Database> reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
      return reader;
    }
    return tables::Open(path_);
  }

  void Enqueue(Write write) {
    std::unique_lock lock(queue_mutex_);
    if (closed_) {
      lock.unlock();
      write.done(absl::UnavailableError("the experiment service is shutting down"));
      return;
    }
    queue_.push_back(std::move(write));
    lock.unlock();
    queue_changed_.notify_one();
  }

  // Empty once the store is closed and drained.
  std::vector<Write> NextGroup() {
    std::unique_lock lock(queue_mutex_);
    queue_changed_.wait(lock, [this] { return closed_ || !queue_.empty(); });
    std::vector<Write> group;
    while (!queue_.empty() && group.size() < kMaxWritesInCommit) {
      group.push_back(std::move(queue_.front()));
      queue_.pop_front();
    }
    return group;
  }

  void CommitUntilClosed() {
    for (std::vector<Write> group = NextGroup(); !group.empty(); group = NextGroup()) {
      const absl::Status commit = writer_->Write([&] {
        for (Write& write : group) write.result = write.apply(*writer_);
      });
      if (!commit.ok()) log::Error("a commit failed", {{"error", commit}});
      for (Write& write : group) Complete(write, commit);
    }
  }

  void Complete(Write& write, const absl::Status& commit) {
    if (!commit.ok()) return write.done(commit);
    if (!write.result.ok()) return write.done(write.result.status());
    const auto& [record, change] = *write.result;
    if (change.modified) {
      for (const Listener& listener : listeners_) listener(record, change);
    }
    write.done(record);
  }

  const FileDescriptor lock_;
  const std::string path_;
  const std::unique_ptr<Database> writer_;
  std::vector<Listener> listeners_;
  NamespaceLimits limits_;

  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;

  std::mutex queue_mutex_;
  std::condition_variable queue_changed_;
  std::deque<Write> queue_;
  bool closed_ = false;

  std::thread committer_{[this] { CommitUntilClosed(); }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& directory) {
  ASSIGN_OR_RETURN(FileDescriptor lock, LockDirectory(directory));
  RETURN_IF_ERROR(RequireNoRestoreUnderWay(directory));
  const std::string path = directory + "/" + tables::kFileName;
  ASSIGN_OR_RETURN(std::unique_ptr<Database> writer, tables::Open(path));
  return std::make_unique<SqliteStore>(std::move(lock), path, std::move(writer));
}

}  // namespace slipway::experiment

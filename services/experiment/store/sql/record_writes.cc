#include "services/experiment/store/sql/record_writes.h"

#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "services/experiment/lifecycle/dependencies.h"
#include "services/experiment/lifecycle/transition.h"
#include "services/experiment/store/sql/attempt_table.h"
#include "services/experiment/store/sql/snapshot_tables.h"
#include "services/experiment/store/sql/upkeep.h"

namespace slipway::experiment {
namespace {

using tables::StoreHead;

const std::string& NamespaceOf(const Record& record) {
  return record.experiment().spec().meta().namespace_();
}

const std::string& SnapshotOf(const Record& record) {
  return record.experiment().spec().code().snapshot();
}

// Two experiments must never write to one job directory.
absl::Status CheckResumption(Sql& database, const Record& record) {
  const std::string& id = record.experiment().resumed_from();
  ASSIGN_OR_RETURN(const Record earlier, tables::GetRecord(database, id));
  if (earlier.deleted()) return NoSuchExperiment(id);
  const std::string& later = earlier.experiment().status().resumed_as();
  if (!later.empty() && tables::GetRecord(database, later).ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat(id, " has been resumed as ", later, "; resume that one, or clone it"));
  }
  const std::vector<std::string> users =
      tables::IdsWithTerm(database, tables::DirectoryTerm(record.resumed_ids(0)));
  if (users.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(users.front(), " has the job directory of ", id, ", and has not ended"));
}

// Applies the dependencies that have settled, and returns the stored ones that have not.
absl::StatusOr<std::set<std::string>> SettleDependencies(Sql& database,
                                                         std::vector<Insertion>& records) {
  std::map<std::string, Record*> siblings;
  for (Insertion& one : records) siblings[one.record.experiment().id()] = &one.record;
  std::set<std::string> awaited;
  for (Insertion& one : records) {
    const auto dependencies = one.record.experiment().status().dependencies();
    for (const v1::Dependency& dependency : dependencies) {
      const std::string& id = dependency.id();
      if (dependency.succeeded() || awaited.contains(id)) continue;
      if (const auto sibling = siblings.find(id); sibling != siblings.end()) {
        sibling->second->set_has_dependents(true);
        continue;
      }
      const absl::StatusOr<Record> stored = tables::GetRecord(database, id);
      if (!absl::IsNotFound(stored.status())) RETURN_IF_ERROR(stored.status());
      if (stored.ok() && !IsSettled(*stored)) {
        awaited.insert(id);
      } else {
        NoteSettledBefore(one.record, id, stored.ok() ? &*stored : nullptr, one.change);
      }
    }
  }
  return awaited;
}

// Finds all that could refuse one of the records, and changes nothing in the database.
absl::Status CheckInserts(Sql& database, std::vector<Insertion>& records) {
  std::map<std::string, QuotaUsage> usages;
  for (auto& [record, change, request, admit, leave_queue] : records) {
    if (request) {
      ASSIGN_OR_RETURN(const auto past, tables::FindRequest(database, *request));
      if (past) return absl::AlreadyExistsError("the request id has been used");
    }
    if (!record.resumed_ids().empty()) RETURN_IF_ERROR(CheckResumption(database, record));
    if (admit) {
      const auto [usage, is_first] = usages.try_emplace(NamespaceOf(record));
      if (is_first) usage->second = tables::UsageOf(database, NamespaceOf(record));
      RETURN_IF_ERROR(admit(usage->second, record, change));
      ++usage->second[QuotaStateOf(record)];
    }
    if (!SnapshotOf(record).empty()) {
      RETURN_IF_ERROR(tables::CheckSnapshot(database, SnapshotOf(record)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<WrittenRecord> MutateOne(Sql& database, StoreHead& position, const Keyring& keyring,
                                        const std::string& id,
                                        const RecordStore::Mutation& mutation) {
  ASSIGN_OR_RETURN(Record record, tables::GetRecord(database, id));
  const tables::IndexedValues old = tables::IndexedValuesOf(record);
  const std::string old_snapshot = SnapshotOf(record);
  ASSIGN_OR_RETURN(Change change, mutation(record));
  if (change.modified) {
    RETURN_IF_ERROR(tables::MoveSnapshotUse(database, id, old_snapshot, SnapshotOf(record)));
    tables::AppendEvents(database, position.head, change.events, record);
    tables::StoreEarlierAttempts(database, record);
    SealRecord(keyring, record);
    tables::UpdateRecord(database, record, old);
  }
  return WrittenRecord{std::make_shared<const Record>(std::move(record)), std::move(change)};
}

// For what follows from a write that has been made, and so cannot be refused.
void MutateAlso(Sql& database, StoreHead& position, const Keyring& keyring, const std::string& id,
                const RecordStore::Mutation& mutation, Written& written) {
  absl::StatusOr<WrittenRecord> one = MutateOne(database, position, keyring, id, mutation);
  if (one.ok()) return written.push_back(*std::move(one));
  log::Error("cannot change a related experiment", {{"experiment", id}, {"error", one.status()}});
}

}  // namespace

absl::StatusOr<Written> InsertRecords(Sql& database, StoreHead& position, const Keyring& keyring,
                                      std::vector<Insertion>& records) {
  ASSIGN_OR_RETURN(const std::set<std::string> awaited, SettleDependencies(database, records));
  RETURN_IF_ERROR(CheckInserts(database, records));
  Written written;
  for (auto& [record, change, request, admit, leave_queue] : records) {
    if (leave_queue) leave_queue(position.epoch, record, change);
    RETURN_IF_ERROR(
        tables::MoveSnapshotUse(database, record.experiment().id(), "", SnapshotOf(record)));
    tables::AppendEvents(database, position.head, change.events, record);
    record.set_arrival(position.head);
    if (request) tables::InsertRequest(database, *request, record);
    tables::InsertRecord(database, record);
    written.push_back({std::make_shared<const Record>(std::move(record)), std::move(change)});
  }
  const auto mark_awaited = [](Record& dependency) {
    const bool is_new = !dependency.has_dependents();
    dependency.set_has_dependents(true);
    return Change{.modified = is_new};
  };
  for (const std::string& id : awaited) {
    MutateAlso(database, position, keyring, id, mark_awaited, written);
  }
  for (size_t index = 0; index < records.size(); ++index) {
    const RecordPtr later = written[index].record;
    if (later->resumed_ids().empty()) continue;
    const auto mark_resumed = [&later](Record& earlier) {
      Transition transition(earlier, absl::Now());
      transition.status().set_resumed_as(later->experiment().id());
      *earlier.mutable_resume_time() = later->experiment().create_time();
      transition.Refresh();
      return transition.Finish();
    };
    MutateAlso(database, position, keyring, later->experiment().resumed_from(), mark_resumed,
               written);
  }
  return written;
}

absl::StatusOr<Written> MutateRecord(Sql& database, StoreHead& position, const Keyring& keyring,
                                     const std::string& id, const RecordStore::Mutation& mutation) {
  Written written(1);
  ASSIGN_OR_RETURN(written.front(), MutateOne(database, position, keyring, id, mutation));
  // A dependent may settle in turn.
  for (size_t next = 0; next < written.size(); ++next) {
    const RecordPtr record = written[next].record;
    if (!written[next].change.modified || !record->has_dependents() || !IsSettled(*record))
      continue;
    const std::string& settled = record->experiment().id();
    const auto tell = [&](Record& dependent) {
      return NoteSettled(dependent, settled, record.get(), absl::Now());
    };
    for (const std::string& dependent :
         tables::IdsWithTerm(database, tables::AwaitsTerm(settled))) {
      MutateAlso(database, position, keyring, dependent, tell, written);
    }
  }
  return written;
}

absl::StatusOr<Written> DropRecord(Sql& database, const std::string& id) {
  ASSIGN_OR_RETURN(Record record, tables::GetRecord(database, id));
  RETURN_IF_ERROR(tables::MoveSnapshotUse(database, id, SnapshotOf(record), ""));
  tables::RemoveRecord(database, record);
  return Written{{std::make_shared<const Record>(std::move(record))}};
}

}  // namespace slipway::experiment

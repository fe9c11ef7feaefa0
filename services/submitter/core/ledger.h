#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/sqlite/reserve.h"
#include "services/submitter/core/attempt.h"
#include "services/submitter/core/store_guard.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::sqlite {
class Database;
}

namespace slipway::submitter {

// What the submitter must never forget: the leader's epoch, each experiment's high-water mark, and
// the attempts that have not been released. Every change but a release is synced. Not
// thread-safe.
class Ledger {
 public:
  // What an order came to.
  enum class Effect {
    kNew,        // A start of a new attempt, or a stop of one that was never ordered.
    kHeld,       // A start or stop of an attempt that is held already.
    kOvertaken,  // A start or stop of an attempt that is no longer held.
    kDone,       // A release or a purge.
  };

  // An attempt that is held.
  struct Entry {
    // Set once it has ended; the rest is then empty.
    std::optional<internal::v1::AttemptObservation> end;
    internal::v1::AttemptPlan plan;
    Progress progress;
    bool stop_ordered = false;
  };

  // `accepted_installation` is as for StoreGuard.
  static absl::StatusOr<std::unique_ptr<Ledger>> Open(const std::string& path,
                                                      const std::string& accepted_installation);
  ~Ledger();

  // Records the leader and its orders, all or none, and says what each came to. ABORTED if a later
  // leader has been seen, and FAILED_PRECONDITION for the leader of another store.
  absl::StatusOr<std::vector<Effect>> Accept(
      const internal::v1::Leader& leader,
      const google::protobuf::RepeatedPtrField<internal::v1::Order>& orders);

  // Stores attempts that go on, and attempts that have ended, all or none.
  absl::Status Save(const std::vector<const Attempt*>& open,
                    const std::vector<const internal::v1::AttemptObservation*>& ended);

  // Oldest first.
  absl::Status ForEachEntry(absl::FunctionRef<void(Entry)> visit);

  // Zero for an experiment never heard of.
  absl::StatusOr<int> Mark(const std::string& experiment_id);

  // Experiments whose purge was ordered, until FinishPurge says that their files are gone.
  absl::StatusOr<std::vector<std::string>> UnfinishedPurges();
  absl::Status FinishPurge(const std::string& experiment_id);

  // The marks of experiments that have nothing held, and whose last release was before `time`,
  // oldest first, until FinishExpiry says that their logs are gone. Failed ones wait anew.
  absl::StatusOr<std::vector<AttemptKey>> ReleasedBefore(absl::Time time, int limit);
  absl::Status FinishExpiry(const std::vector<AttemptKey>& done,
                            const std::vector<AttemptKey>& failed);

  uint64_t epoch() const { return epoch_; }
  // Thread-safe.
  const StoreGuard& store_guard() const { return store_guard_; }

  // Whether this installation's store was ever seen to go back in time.
  bool WasRestored(const std::string& installation_id) const;
  bool AnyWasRestored() const;

 private:
  struct Installation {
    uint64_t sequence = 0;
    bool restored = false;
    // The marks say nothing of what ran before this.
    uint64_t first_epoch = 0;

    bool operator==(const Installation&) const = default;
  };

  Ledger(const std::string& path, const std::string& accepted_installation);

  absl::Status Write(absl::FunctionRef<void()> body);

  // For the body of a transaction.
  Effect Record(const internal::v1::Order& order, const Installation& installation);
  Effect Raise(const AttemptKey& key);
  int ReadMark(const std::string& experiment_id);

  sqlite::Reserve reserve_;
  std::unique_ptr<sqlite::Database> database_;
  StoreGuard store_guard_;
  uint64_t epoch_ = 0;
  std::map<std::string, Installation> installations_;
};

// The end of an attempt that nothing was ever launched for.
internal::v1::AttemptObservation EndedUnlaunched(const AttemptKey& key, const Verdict& verdict);

}  // namespace slipway::submitter

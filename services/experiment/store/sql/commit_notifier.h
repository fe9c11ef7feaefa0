#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "services/experiment/store/sql/leader_lock.h"
#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

namespace slipway::experiment {

// Tells a store's followers, and its leader, what all replicas commit. It also begins and ends this
// replica's terms as leader. A term ends whenever the leader may have missed a change, since the
// next one starts from the database. Not thread-safe.
class CommitNotifier {
 public:
  // All that has happened since the last announcement.
  struct Commits {
    Totals totals;
    uint64_t epoch = 0;
    std::vector<RecordPtr> changed;
    // The log could not be followed, so `changed` may lack some.
    bool has_gap = false;
    int64_t settings_version = 0;
    // All of them, if any has changed.
    std::optional<std::vector<QueueSettings>> settings;

    // For a change that the same transaction goes on to make.
    void Add(const RecordPtr& record, const Change& change);
  };

  // With no `leader_lock` this replica is alone, and leads for good.
  CommitNotifier(Sql& database, LeaderLock* leader_lock, Totals totals)
      : database_(database), leader_lock_(leader_lock), totals_(std::move(totals)) {}

  void AddFollower(Store::Follower follower);
  void FollowQueues(QueueFollower follower) { queue_follower_ = std::move(follower); }
  // An error only if it is alone, and cannot take the lead.
  absl::Status Contend(ElectionCallbacks callbacks);

  // Ends or begins a term, if the lock has changed.
  void FollowLock();

  // For the body of a transaction.
  Commits ReadCommits() const;
  // The same, where the transaction has brought the settings to `version`.
  void ReadSettings(int64_t version, Commits& commits) const;
  // Once that has been committed.
  void Announce(Commits commits);
  // The commit may have been made all the same.
  void OnFailedCommit();

  // Reads and announces.
  void CatchUp();

  // For a follower of the queues that may have missed a change. If it fails, the next call tries
  // again.
  void LoadQueuesIfStale();

 private:
  struct Term {
    uint64_t tenure = 0;
    uint64_t epoch = 0;
  };

  // False if the events after `totals` are gone, or too many.
  bool CountEvents(uint64_t head, Totals& totals) const;
  // For the body of a transaction.
  absl::Status LoadQueues(const std::vector<RecordPtr>& active);
  absl::Status BeginTerm(uint64_t tenure);
  void EndTerm(const char* cause);

  Sql& database_;
  LeaderLock* const leader_lock_;
  Totals totals_;
  std::vector<Store::Follower> followers_;
  std::optional<ElectionCallbacks> callbacks_;
  std::optional<Term> term_;
  std::optional<QueueFollower> queue_follower_;
  bool queues_are_loaded_ = false;
  int64_t settings_version_ = 0;
};

}  // namespace slipway::experiment

#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "services/experiment/store/sql/leader_lock.h"
#include "services/experiment/store/sql/sql.h"
#include "services/experiment/store/store.h"

namespace slipway::experiment {

// Tells a store's followers and its candidate what all replicas commit, and begins and ends the
// candidate's terms. A term ends whenever the candidate may have missed a change, since the next
// one starts from the database. Not thread-safe.
class Herald {
 public:
  // All that has happened since the last announcement.
  struct News {
    Totals totals;
    uint64_t epoch = 0;
    std::vector<RecordPtr> changed;
    // The log could not be followed, so `changed` may lack some.
    bool has_gap = false;

    // For a change that the same transaction goes on to make.
    void Add(const RecordPtr& record, const Change& change);
  };

  // With no `replicas` it is alone, and its candidate leads for good.
  Herald(Sql& database, Replicas* replicas, Totals totals)
      : database_(database), replicas_(replicas), totals_(std::move(totals)) {}

  void AddFollower(Store::Follower follower);
  // An error only if it is alone, and cannot take the lead.
  absl::Status Nominate(Candidate candidate);

  // Ends or begins a term, if the mandate has changed.
  void FollowMandate();

  // For the body of a transaction.
  News ReadNews() const;
  // Once that has been committed.
  void Announce(News news);
  // The commit may have been made all the same.
  void OnFailedCommit();

  // Reads and announces.
  void CatchUp();

 private:
  struct Term {
    uint64_t mandate = 0;
    uint64_t epoch = 0;
  };

  // False if the events after `totals` are gone, or too many.
  bool CountEvents(uint64_t head, Totals& totals) const;
  absl::Status BeginTerm(uint64_t mandate);
  void EndTerm(const char* cause);

  Sql& database_;
  Replicas* const replicas_;
  Totals totals_;
  std::vector<Store::Follower> followers_;
  std::optional<Candidate> candidate_;
  std::optional<Term> term_;
};

}  // namespace slipway::experiment

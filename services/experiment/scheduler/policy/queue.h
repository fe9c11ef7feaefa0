#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "services/experiment/scheduler/policy/job.h"

namespace slipway::experiment {

// The jobs of one namespace on one target. Waiting jobs of one shape form a line, of which only the
// first can be next. So a decision looks at lines, and costs the same however long they are.
class Queue {
 public:
  using Jobs = absl::btree_set<const Job*, InQueueOrder>;

  Queue(std::string target, std::string name_space);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  void Configure(QueueSettings settings);
  // The job must stay as it is, and where it is, until it has been removed.
  void Add(Job& job);
  void Remove(const Job& job);

  const std::string& target() const { return settings_.target(); }
  const std::string& name_space() const { return settings_.name_space(); }
  const QueueSettings& settings() const { return settings_; }
  const Amounts& guaranteed() const { return guaranteed_; }
  const Amounts& limit() const { return limit_; }
  bool is_configured() const;
  bool has_jobs() const { return jobs_ > 0; }

  const Jobs& holders() const { return holders_; }
  const Jobs& claimants() const { return claimants_; }
  // The first job of each line.
  const Jobs& heads() const { return heads_; }
  const Jobs& LineOf(const Job& waiting) const { return lines_.at(waiting.shape.get()); }

  int64_t CountWaiting() const;
  // How many of its waiting jobs come before `job`, which may be of another queue.
  int64_t CountBefore(const Job& job) const;
  std::vector<const Job*> FirstWaiting(int64_t count) const;
  Amounts SumWaiting() const;

 private:
  struct Ranking;

  QueueSettings settings_;
  Amounts guaranteed_;
  Amounts limit_;
  int64_t jobs_ = 0;
  Jobs holders_;
  Jobs claimants_;
  Jobs heads_;
  std::map<const Shape*, Jobs> lines_;
  const std::unique_ptr<Ranking> waiting_;
};

}  // namespace slipway::experiment

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/event/event_loop.h"
#include "services/submitter/backends/slurm/client.h"
#include "services/submitter/base/blocking_worker.h"

namespace prometheus {
class Gauge;
}

namespace slipway::submitter::slurm {

// Lists all of a target's jobs with one call, less often while nothing changes, and cancels jobs.
// For the thread of its loop, which must be stopped before this is destroyed.
class QueueWatch {
 public:
  struct Owner {
    // The ids of jobs whose end matters.
    std::function<std::set<std::string>()> expected;
    // Called after each try. Says whether another is wanted.
    std::function<bool()> on_listed;
  };

  QueueWatch(EventLoop& loop, Client& client, const Site& site, prometheus::Registry& metrics,
             Owner owner);

  // Has a listing made as soon as the shortest interval allows.
  void ListSoon();
  // A failure is not told: the job then shows again in the next listing.
  void Cancel(const std::string& job_id);

  // IsAfter(Mark()) holds once there is a listing that was begun after the call of Mark.
  uint64_t Mark() const { return begun_; }
  bool IsAfter(uint64_t mark) const { return listed_ > mark; }

  const Listing& listing() const { return listing_; }
  // Those of the last listing.
  std::vector<const SlurmJob*> JobsNamed(const std::string& name) const;
  // Why the last try failed. Empty if it did not.
  const std::string& error() const { return error_; }

 private:
  void Schedule();
  void List();
  void HandleResult(absl::StatusOr<Listing> result);
  void FlushCancels();

  EventLoop& loop_;
  Client& client_;
  const Site& site_;
  const Owner owner_;
  prometheus::Gauge& away_;
  Listing listing_;
  std::multimap<std::string, const SlurmJob*> by_name_;
  std::string error_;
  // How many listings have been begun, and the number of the last that succeeded.
  uint64_t begun_ = 0;
  uint64_t listed_ = 0;
  absl::Duration interval_;
  // On the monotonic clock.
  absl::Duration last_end_ = -absl::InfiniteDuration();
  bool is_listing_ = false;
  bool is_wanted_soon_ = false;
  OperationHandle timer_;
  std::set<std::string> to_cancel_;
  bool is_cancelling_ = false;
  BlockingWorker worker_;
};

}  // namespace slipway::submitter::slurm

#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/mutex.h"
#include "services/submitter/backends/slurm/answers.h"
#include "services/submitter/backends/slurm/request.h"

namespace prometheus {
class Counter;
class Registry;
}  // namespace prometheus

namespace slipway::submitter::slurm {

// What Slurm says of a target's jobs, by id.
struct Listing {
  std::map<std::string, SlurmJob> jobs;
  // From the accounts, if there are any: jobs that the controller has forgotten.
  std::map<std::string, SlurmJob> accounted;
};

// Runs Slurm's commands, which it finds in PATH. Each call blocks. UNAVAILABLE is for errors that
// may pass, and leaves open whether the call took effect. Thread-safe.
class Client {
 public:
  explicit Client(prometheus::Registry& metrics);

  // NAME=value: all that Slurm's commands, and so the batch script, get of the server's variables.
  static std::vector<std::string> Environment();

  bool HasPyxis();

  // Returns the job's id. INVALID_ARGUMENT if Slurm refuses it.
  absl::StatusOr<std::string> Submit(const Job& job, const Site& site);
  // Whether Slurm would take it. The run's directory need not exist.
  absl::Status DryRun(const Job& job, const Site& site);
  // The accounts are asked only for those of `expected` that the controller does not list.
  absl::StatusOr<Listing> List(const Site& site, const std::set<std::string>& expected);
  absl::Status Cancel(const std::set<std::string>& job_ids);

  // For a command that is run elsewhere.
  void Count(const std::string& program) const;

  // Ends the calls in progress, and all later ones, at once.
  void Close() { closed_ = true; }

 private:
  // Returns all that it printed.
  absl::StatusOr<std::string> Run(const std::vector<std::string>& arguments,
                                  absl::string_view input = "");
  absl::StatusOr<std::optional<int64_t>> TimeLimit(const Job& job, const Site& site);

  std::map<std::string, prometheus::Counter*> calls_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> has_accounting_ = true;
  Mutex mutex_;
  std::map<std::string, absl::Duration> partitions_ ABSL_GUARDED_BY(mutex_);
  absl::Time partitions_expiry_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace slipway::submitter::slurm

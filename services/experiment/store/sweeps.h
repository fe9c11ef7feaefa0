#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "services/experiment/model/sweep.pb.h"
#include "services/experiment/store/records.h"

namespace slipway::experiment {

// What the leader stores of a sweep in one transaction.
struct SweepStep {
  StoredSweep sweep;
  // Those that are new or have changed.
  std::vector<StoredTrial> trials;
  // The experiment of each new one.
  std::vector<Insertion> experiments;
};

struct SweepQuery {
  // Empty for all.
  std::vector<std::string> namespaces;
  std::string name;
  // The `next` of the page before.
  std::optional<int64_t> cursor;
  int limit = 1;
};

struct SweepPage {
  std::vector<StoredSweep> sweeps;
  // Nothing on the last page.
  std::optional<int64_t> next;
};

// Sweeps and their trials. Thread-safe. A write returns once it is synced.
class SweepStore {
 public:
  virtual ~SweepStore() = default;

  // Each trial is made from `pattern`. ALREADY_EXISTS if the request has been used.
  virtual absl::Status InsertSweep(const StoredSweep& sweep, Record pattern,
                                   const std::optional<RequestKey>& request) = 0;
  // ABORTED after a later leader than that of `epoch`, or if the sweep is not as the step takes it
  // to be: with its number of trials, and cancelled or not. So no trial is created twice.
  virtual absl::Status AdvanceSweep(uint64_t epoch, SweepStep step) = 0;
  // An error of `change` or `check` changes nothing, and one that has ended stays as it is.
  // They return the sweep as it last stood.
  virtual absl::StatusOr<StoredSweep> MutateSweep(
      const std::string& id, absl::FunctionRef<absl::Status(StoredSweep&)> change) = 0;
  virtual absl::StatusOr<StoredSweep> RemoveSweep(
      const std::string& id, absl::FunctionRef<absl::Status(const StoredSweep&)> check) = 0;

  virtual absl::StatusOr<StoredSweep> GetSweep(const std::string& id) = 0;
  virtual absl::StatusOr<Record> GetSweepPattern(const std::string& id) = 0;
  // The id of the sweep that a request has made. Empty if there is none.
  virtual absl::StatusOr<std::string> FindSweepRequest(const RequestKey& key) = 0;
  // Newest first. A page is cut short once it is large.
  virtual absl::StatusOr<SweepPage> ListSweeps(const SweepQuery& query) = 0;
  // Those that have not ended.
  virtual absl::StatusOr<std::vector<StoredSweep>> ListRunningSweeps() = 0;
  // Up to `limit` from number `first`: at least one if there is any, and no more than fill a page.
  virtual absl::StatusOr<std::vector<StoredTrial>> ListTrials(const std::string& id, int first,
                                                              int limit) = 0;
};

absl::Status NoSuchSweep(const std::string& id);

}  // namespace slipway::experiment

#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/base/file_descriptor.h"
#include "common/event/event_loop.h"
#include "services/submitter/backend/code_fetch.h"
#include "services/submitter/backend/sandbox.h"
#include "services/submitter/base/attempt_key.h"

namespace slipway::submitter::provisioning {

// Fetches code on this machine. ROOT/EXPERIMENT/code is the job's CODE_PATH, the same for every
// attempt so that a path which one has saved holds for the next. ROOT/EXPERIMENT/ATTEMPT appears
// once an attempt's fetch is whole, so after a restart that is either used or done again.
// Thread-safe.
class Checkouts {
 public:
  // Called on another thread. An error holds the script's words.
  using Done = std::function<void(const absl::Status&)>;

  static absl::StatusOr<std::unique_ptr<Checkouts>> Create(std::string root);
  // Ends the fetches that are under way.
  ~Checkouts();

  // The code goes into the directory of `home`, to which `current` then links. With no `home`, only
  // the commit is kept.
  void Fetch(const AttemptKey& key, Fetcher fetcher, const std::optional<CodeHome>& home,
             std::optional<Confinement> confinement, Done done);
  // Its `done` may or may not be called.
  void Cancel(const AttemptKey& key);

  // The job's CODE_PATH.
  std::string CodePathOf(const std::string& experiment_id) const;
  // Empty unless it has been fetched from git.
  std::string CommitOf(const AttemptKey& key) const;

  // In the background.
  void Remove(const AttemptKey& key);
  // What the job has written into its CODE_PATH stays.
  absl::Status Purge(const std::string& experiment_id);

 private:
  struct Task {
    AttemptKey key;
    Fetcher fetcher;
    // Empty for none.
    std::string home;
    std::optional<Confinement> confinement;
    Done done;
    // Once it runs.
    std::string draft;
    pid_t pid = 0;
    FileDescriptor exit_notice;
  };

  explicit Checkouts(std::string root) : root_(std::move(root)) {}

  std::string PathOf(const AttemptKey& key) const;
  std::string LinkOf(const std::string& experiment_id) const;

  // These run on the loop.
  void StartWaiting();
  absl::Status Spawn(Task& task);
  void OnExit(const AttemptKey& key);
  absl::Status Collect(const Task& task, int wait_status) const;

  const std::string root_;
  std::deque<Task> waiting_;
  std::map<AttemptKey, Task> running_;
  EventLoop loop_;
};

}  // namespace slipway::submitter::provisioning

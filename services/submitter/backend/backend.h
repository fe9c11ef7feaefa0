#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/spec/violations.h"
#include "services/submitter/backend/exec_session.h"
#include "services/submitter/backend/job.h"
#include "services/submitter/backend/probe.h"

namespace slipway::internal::v1 {
class ShowDemandRequest;
}

namespace prometheus {
class Registry;
}

// What a backend does, and what it tells the core. The life of an attempt:
//
//   Launch -> reports -> (the core reaches a verdict, and stores it) -> Stop -> a report with
//   `gone` -> (the core stores the end) -> Forget
//
// A backend reports facts. Success, the cause, grace for stragglers and stalls are the core's
// business, so that they are the same everywhere.
namespace slipway::submitter {

class CapacityCache;
class LogStore;

// A failure of the attempt as a whole, such as REJECTED, LOST, REQUEUED or IMAGE_UNAVAILABLE.
struct Failure {
  v1::Reason reason = v1::REASON_UNSPECIFIED;
  std::string message;
};

// Where an attempt runs and keeps its files, as in ExperimentStatus.
struct JobDirectories {
  std::string working_directory;
  std::string job_directory;
};

// News of one attempt. What is left out stays as it was, and repeating old news costs little.
struct Report {
  // Replicas by role (as the spec spells it) and index; each replaces what was known, except that
  // a replica that has ended stays as it first ended.
  //
  // One that exited is SUCCEEDED or FAILED, with `exit_code`, `start_time` and `end_time`. Set
  // `reason` only for OOM_KILLED (FAILED even with code 0) and PREEMPTED; the core reads the exit
  // code, and words a `message` if there is none. It adds its own samples to `use`. Those that end
  // after Stop may be reported by their exit code too: the core makes them STOPPED. The `message`
  // of one that is RUNNING or SUCCEEDED is its notes (command/notes.h).
  std::vector<v1::Replica> replicas;
  // What the attempt waits for, or empty for nothing worth telling. Each change costs the
  // experiment service a commit, so leave out what changes by itself: times, places in a queue.
  std::optional<std::string> waiting;
  // It waits for something other than room, such as a quota, so the queue need keep none for it.
  std::optional<bool> held_back;
  // The first one counts. It outranks the failures of replicas that arrive with it.
  std::optional<Failure> failure;
  // Whatever the backend must know after a restart, such as the UIDs of what it has created. The
  // core stores it soon after, and always before it calls Stop.
  std::optional<std::string> memo;
  // Called on the core's thread once `memo` is stored, unless the attempt is to stop by then. It
  // must be quick.
  std::function<void()> on_stored;
  // The commit of the job's code. It is not stored, so say it again after a restart.
  std::optional<std::string> code_commit;
  // Not stored either.
  std::optional<JobDirectories> places;
  // Output cannot be collected at present, so silence is no sign of a stall.
  std::optional<bool> logs_interrupted;
  // Nothing runs or will run, and all logs are saved. Replicas that have not been reported as ended
  // count as stopped. It need not wait for Stop if every replica has ended, or with a `failure`.
  bool gone = false;
};

class ReportSink {
 public:
  virtual ~ReportSink() = default;

  // Thread-safe and quick. It never calls the backend, which may therefore hold its own locks.
  virtual void Send(const AttemptKey& key, Report report) = 0;
};

// What the core had stored of an attempt when it hands it to the backend.
struct History {
  // An earlier process accepted the attempt, and may have launched some or all of it.
  bool resumed = false;
  // The last memo stored. Where it names something that no longer exists, that has vanished, and
  // must not be made again.
  std::string memo;
  // The replicas as last stored, which is at least whenever one ends. Empty if none was reported.
  std::vector<v1::Replica> replicas;
  // Adopt what exists but start nothing: Stop follows.
  bool adopt_only = false;
};

// The admin's settings that hold on every backend.
struct BackendSettings {
  // A replica's memory limit is its request times this.
  double memory_limit_factor = 1;
  // From SIGTERM to SIGKILL.
  absl::Duration stop_grace = absl::Seconds(30);
};

// All of it outlives the backend.
struct BackendContext {
  ReportSink& sink;
  const LogStore& logs;
  prometheus::Registry& metrics;
  // For the backend's own files. It may not exist yet.
  std::string directory;
  // No job is sent to the backend until it has published here what it has.
  CapacityCache& capacity;
};

struct Findings {
  // Why the job can never run here.
  Violations violations;
  // What will not work here as its author may expect.
  Violations warnings;
};

// What code outside a backend may know of it. Nothing asks for its name.
struct Capabilities {
  // Replicas run in containers, which mount their storage and fetch their own code. Otherwise they
  // see the submitter's files, and use storage and code where these lie.
  bool mounts_volumes = false;
  // A job can read neither the server's files nor those of other users' jobs. Otherwise the backend
  // must apply the job's `confinement`.
  bool isolates_tenants = false;
};

// What a backend would make of a job, worked out with no server and no cluster.
struct Preview {
  Findings findings;
  // Each a JSON object. None if there are violations.
  std::vector<std::string> objects;
  // Whether they are objects for kubectl, and not descriptions for people.
  bool are_manifests = false;
};

// When the core samples what running replicas use. The pause doubles from one to the other.
struct SamplingPauses {
  absl::Duration first = absl::Seconds(30);
  absl::Duration longest = absl::Minutes(5);
};

// One for each replica that was probed.
using ProbeAnswers = std::vector<absl::StatusOr<std::string>>;

class Backend {
 public:
  // Ends the backend's threads, and leaves its jobs running for the next process to adopt.
  virtual ~Backend() = default;

  // Called once, before all that follows. An error, which is for bad settings and not for a
  // cluster that is away, keeps the submitter from starting.
  virtual absl::Status Start(const BackendContext& context) = 0;

  // Called from any thread. Only with `dry_run` may it wait for the network.
  virtual absl::StatusOr<Findings> Check(const Job& job, bool dry_run) = 0;

  // Removes what the backend keeps of a deleted experiment, whose attempts have all ended. Called
  // on a thread of its own, so it may take its time. What the job wrote stays.
  virtual absl::Status Purge(const std::string& /*experiment_id*/) { return absl::OkStatus(); }

  // What waits in the queues for room, if its capacity says that it wants to know. Called from any
  // thread.
  virtual void ShowDemand(const internal::v1::ShowDemandRequest& /*demand*/) {}

  // These two look inside the running replicas of an attempt that has been launched. They are
  // called from any thread, and may wait, a probe for some tens of seconds at most.
  virtual ProbeAnswers Probe(const Job& job, const std::vector<v1::Replica>& replicas,
                             ProbeKind kind) = 0;
  virtual absl::StatusOr<std::unique_ptr<ExecSession>> Exec(const Job& job,
                                                            const v1::Replica& replica,
                                                            const ExecCommand& command) = 0;
  virtual SamplingPauses sampling_pauses() const { return {}; }

  // The rest are called from one thread, which they must not keep waiting for the network or for a
  // job. The backend retries passing faults by itself, and says so in `waiting`.

  // Runs the attempt, or adopts what exists of it; no replica may ever start twice. Called once for
  // each attempt in each process, oldest first.
  virtual void Launch(std::shared_ptr<const Job> job, History history) = 0;

  // Every attempt that an earlier process left has now been handed to Launch, but for those in
  // `delayed`, which will be. They may be running. Called once.
  virtual void FinishResuming(const std::set<AttemptKey>& /*delayed*/) {}

  // Stops what still runs (SIGTERM, grace, SIGKILL), saves the logs, removes the attempt's objects
  // and reports `gone`. Called at most once after Launch, also when every replica has ended by
  // itself, unless `gone` came first.
  virtual void Stop(const AttemptKey& key) = 0;

  // The attempt's end is stored, and it will never be launched again.
  virtual void Forget(const AttemptKey& key) = 0;

  // Removes what carries this installation's label, unless it belongs to one of `experiment_ids`
  // or to an attempt that has been launched, now or meanwhile, and not forgotten.
  virtual void CollectOrphans(const std::string& installation_id,
                              const std::set<std::string>& experiment_ids) = 0;
};

}  // namespace slipway::submitter

#include "services/submitter/backends/local/replica_process.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/proto_time.h"
#include "services/submitter/supervisor/fields.h"
#include "services/submitter/supervisor/memory_cgroup.h"
#include "services/submitter/supervisor/processes.h"
#include "services/submitter/supervisor/replica_report.h"

namespace slipway::submitter::local {
namespace {

constexpr absl::Duration kRetry = absl::Milliseconds(50);

bool TryLock(const FileDescriptor& journal) { return flock(journal.get(), LOCK_EX | LOCK_NB) == 0; }

}  // namespace

void ReplicaProcess::Refresh() {
  if (gone_) return;
  if (!attached_) {
    attached_ = Attach();
    if (!attached_) return RefreshSoon();
    launch_.reset();
    if (stopping_) Stop();
  }
  // Known before the journal is read, or its last entry could be missed.
  const bool supervised = supervisor_ != nullptr && !supervisor_->exited();
  ReadJournal();
  gone_ = journal_.done;
  if (!journal_.exit && !lost_time_ && (gone_ || !supervised)) lost_time_ = absl::Now();
  if (gone_ || supervised) return;
  gone_ = identity_.rebooted || Sweep();
  if (!gone_) RefreshSoon();
}

bool ReplicaProcess::Attach() {
  const FileDescriptor journal(open(identity_.journal_path.c_str(),
                                    O_WRONLY | O_APPEND | O_CLOEXEC | (launch_ ? O_CREAT : 0),
                                    0600));
  if (!journal.valid()) {
    const absl::Status error = FileError("open", identity_.journal_path);
    if (launch_) launch_error_ = std::string(error.message());
    // Only a journal that is not there proves that no supervisor is.
    return access(identity_.journal_path.c_str(), F_OK) != 0;
  }
  const bool unsupervised = TryLock(journal);
  ReadJournal();
  if (unsupervised) {
    if (journal_.supervisor != 0 || !launch_) return true;
    absl::StatusOr<FileDescriptor> pidfd =
        forks_.Fork(launch_->supervisor_arguments, launch_->instructions, journal.get());
    launch_error_ = std::string(pidfd.status().message());
    if (!pidfd.ok()) return true;
    // One that cannot be watched yet is adopted at the next try.
    supervisor_ = SupervisorHandle::Watch(loop_, *std::move(pidfd), refresh_).value_or(nullptr);
    return supervisor_ != nullptr;
  }
  if (journal_.supervisor == 0) return false;  // It is only just starting.
  auto adopted = SupervisorHandle::Adopt(loop_, journal_.supervisor, refresh_);
  // If it still holds the lock, then the pid was still its own.
  if (!adopted.ok() || TryLock(journal)) return false;
  supervisor_ = *std::move(adopted);
  return true;
}

void ReplicaProcess::ReadJournal() {
  if (absl::StatusOr<std::string> bytes = ReadFile(identity_.journal_path); bytes.ok()) {
    journal_ = Journal::Decode(*std::move(bytes));
  }
}

bool ReplicaProcess::Sweep() const {
  if (journal_.supervisor == 0) return true;
  std::vector<pid_t> left;
  if (!identity_.cgroup.empty()) left = MemoryCgroup(identity_.cgroup).Members();
  const std::vector<Process> all = ListProcesses();
  for (const Process& process : all) {
    if (process.session != journal_.supervisor) continue;
    // The number of a session can be used again, so that alone does not make it ours.
    const Fields environment(EnvironmentOf(process.pid));
    if (environment.Text("SLIPWAY_EXPERIMENT_ID") != identity_.key.experiment_id ||
        environment.Number("SLIPWAY_ATTEMPT") != identity_.key.attempt) {
      continue;
    }
    left.push_back(process.pid);
    for (const Process& below : DescendantsOf(process.pid, all)) left.push_back(below.pid);
  }
  for (const pid_t pid : left) kill(pid, SIGKILL);
  if (left.empty() && !identity_.cgroup.empty()) MemoryCgroup(identity_.cgroup).Remove();
  return left.empty();
}

void ReplicaProcess::RefreshSoon() {
  if (retry_) loop_.Cancel(*retry_);
  retry_ = loop_.At(loop_.Now() + kRetry, refresh_);
}

void ReplicaProcess::Stop() {
  stopping_ = true;
  launch_.reset();
  if (supervisor_ != nullptr) supervisor_->AskToStop();
}

v1::Replica ReplicaProcess::Describe() const {
  v1::Replica replica = DescribeJournal(journal_);
  if (!lost_time_) return replica;

  *replica.mutable_end_time() = ToProto(*lost_time_);
  const std::string& error = journal_.error.empty() ? launch_error_ : journal_.error;
  const char* loss = identity_.rebooted ? "the machine was restarted" : "its supervisor was killed";
  FailReplica(v1::REASON_PREEMPTED, error.empty() ? loss : error, replica);
  return replica;
}

}  // namespace slipway::submitter::local

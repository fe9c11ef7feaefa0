#include "services/experiment/store/sql/postgres_leader_lock.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "services/experiment/store/sql/postgres_locks.h"
#include "services/experiment/store/sql/postgres_session.h"

namespace slipway::experiment {
namespace {

using postgres::kLease;

constexpr absl::Duration kHeartbeat = absl::Milliseconds(200);
constexpr absl::Duration kListenerHeartbeat = absl::Seconds(1);
constexpr absl::Duration kPauseAfterResigning = absl::Seconds(1);

absl::Status OpenWithLease(PostgresSession& session) {
  RETURN_IF_ERROR(session.Open());
  return session.Send(absl::StrCat("SET idle_session_timeout = ", kLease / absl::Milliseconds(1)));
}

class PostgresLeaderLock : public LeaderLock {
 public:
  PostgresLeaderLock(const std::string& url, std::string name, bool alone, FileDescriptor stop)
      : name_(std::move(name)),
        alone_(alone),
        stop_(std::move(stop)),
        election_(url, kLease),
        listener_(url, kLease) {}

  ~PostgresLeaderLock() override { PostgresLeaderLock::Stop(); }

  absl::Status Join() {
    // The session of a predecessor may have yet to lapse.
    const absl::Time deadline = absl::Now() + kLease + 2 * kHeartbeat;
    absl::Status status = Enter();
    while (absl::IsAborted(status) && absl::Now() < deadline && Pause(kHeartbeat)) {
      status = Enter();
    }
    return absl::IsAborted(status) ? absl::FailedPreconditionError(status.message()) : status;
  }

  void Start(std::function<void()> wake) override {
    wake_ = std::move(wake);
    Contend().IgnoreError();  // The elector tries again, and reports.
    elector_ = std::thread([this] { ContendUntilStopped(); });
    listening_thread_ = std::thread([this] { ListenUntilStopped(); });
  }

  void Stop() override {
    eventfd_write(stop_.get(), 1);
    if (elector_.joinable()) elector_.join();
    if (listening_thread_.joinable()) listening_thread_.join();
    tenure_ = 0;
    election_.Close();
    listener_.Close();
  }

  uint64_t tenure() const override { return tenure_; }

  void Resign() override { tenure_ = 0; }

 private:
  // False once stopped. Input on `socket` cuts it short.
  bool Pause(absl::Duration time, int socket = -1) const {
    pollfd wanted[] = {{.fd = stop_.get(), .events = POLLIN}, {.fd = socket, .events = POLLIN}};
    poll(wanted, std::size(wanted), static_cast<int>(absl::ToInt64Milliseconds(time)));
    return wanted[0].revents == 0;
  }

  absl::Status Enter() {
    RETURN_IF_ERROR(OpenWithLease(election_));
    ASSIGN_OR_RETURN(const int64_t entered,
                     election_.Ask(alone_ ? "SELECT pg_try_advisory_lock(?)"
                                          : "SELECT pg_try_advisory_lock_shared(?)",
                                   {postgres::kPresenceLock}));
    if (entered != 0) return absl::OkStatus();
    election_.Close();
    return absl::AbortedError(
        "--database: another server is using this database, and slipwayd cannot share one, as it "
        "has a submitter of its own; for several replicas, run slipway-experiment");
  }

  // It never waits for the lock: a paused process that did would be given it, and sit on it.
  absl::Status Contend() {
    if (holds_lock_) return election_.Ask("SELECT 1").status();
    if (!election_.IsOpen()) RETURN_IF_ERROR(Enter());
    ASSIGN_OR_RETURN(const int64_t won,
                     election_.Ask("SELECT pg_try_advisory_lock(?)", {postgres::kLeadLock}));
    holds_lock_ = won != 0;
    if (holds_lock_) tenure_ = ++tenures_;
    return absl::OkStatus();
  }

  void ContendUntilStopped() {
    bool failing = false;
    absl::Duration pause = kHeartbeat;
    while (Pause(std::exchange(pause, kHeartbeat))) {
      const bool held = holds_lock_;
      const bool resigned = held && tenure_ == 0;
      const absl::Status status = resigned ? absl::OkStatus() : Contend();
      if (resigned || !status.ok()) {
        tenure_ = 0;
        holds_lock_ = false;
        election_.Close();
      }
      if (resigned) pause = kPauseAfterResigning;
      if (held != holds_lock_) wake_();
      if (!std::exchange(failing, !status.ok()) && failing) {
        log::Warning("cannot contend for the lead", {{"error", status}});
      }
    }
  }

  // Without a session it wakes the store at each try, so commits are late but never missed.
  void ListenUntilStopped() {
    do {
      const bool listening = OpenWithLease(listener_).ok() && listener_.Ask(postgres::kListen).ok();
      wake_();
      if (listening) ListenUntilBroken();
    } while (Pause(kHeartbeat));
  }

  void ListenUntilBroken() {
    absl::Time next_heartbeat = absl::Now() + kListenerHeartbeat;
    while (listener_.IsOpen()) {
      if (absl::Now() >= next_heartbeat) {
        if (!listener_.Ask("SELECT 1").ok()) return;
        wake_();  // For a commit of this replica's own whose answer was lost.
        next_heartbeat = absl::Now() + kListenerHeartbeat;
      }
      if (listener_.TakeNotifications(name_)) wake_();
      const absl::Duration wait = std::max(next_heartbeat - absl::Now(), absl::Milliseconds(1));
      if (!Pause(wait, listener_.socket())) return;
    }
  }

  const std::string name_;
  const bool alone_;
  // Readable once stopped.
  const FileDescriptor stop_;
  std::function<void()> wake_;
  std::atomic<uint64_t> tenure_ = 0;

  // Once started, only `elector_` uses these three.
  PostgresSession election_;
  bool holds_lock_ = false;
  uint64_t tenures_ = 0;
  // A session of its own: a server that is stuck sending notifications would not time it out.
  PostgresSession listener_;

  std::thread elector_;
  std::thread listening_thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<LeaderLock>> OpenPostgresLeaderLock(const std::string& url,
                                                                   const std::string& name,
                                                                   bool alone) {
  FileDescriptor stop(eventfd(0, EFD_CLOEXEC));
  if (!stop.valid()) return FileError("create", "an eventfd");
  auto lock = std::make_unique<PostgresLeaderLock>(url, name, alone, std::move(stop));
  RETURN_IF_ERROR(lock->Join());
  return lock;
}

}  // namespace slipway::experiment

#include "services/submitter/supervisor/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backend/sandbox.h"
#include "services/submitter/logs/log_format.h"
#include "services/submitter/logs/log_writer.h"
#include "services/submitter/supervisor/command.h"
#include "services/submitter/supervisor/graceful_stop.h"
#include "services/submitter/supervisor/meeting_watch.h"
#include "services/submitter/supervisor/process_tree.h"
#include "services/submitter/supervisor/program_watch.h"

namespace slipway::submitter {
namespace {

constexpr absl::Time kNever = absl::InfiniteFuture();
// How long an unfinished line waits for its end before it is shown.
constexpr absl::Duration kPartialLineDelay = absl::Milliseconds(200);
constexpr absl::Duration kLogRetry = absl::Seconds(1);
constexpr absl::Duration kMemorySampling = absl::Milliseconds(500);
// A cgroup's alarm comes before the kill is counted, and also when nothing of ours is killed.
constexpr absl::Duration kAlarmRecheck = absl::Milliseconds(50);
constexpr int kAlarmRechecks = 40;
constexpr absl::Duration kKillAgain = absl::Milliseconds(100);

// Not waiting for a reply, this is all that can be done about a full disk; the claim has already
// taken the block that the journal needs.
void Record(const std::string& entry) { WriteAll(kJournalDescriptor, entry).IgnoreError(); }

// The names of the processes that a command has left, each once. Empty if it has left none.
std::string NameLeftovers() {
  constexpr size_t kMostNames = 10;
  std::set<std::string> names;
  for (const Process& process : DescendantsOf(getpid(), ListProcesses())) {
    if (!process.is_zombie && names.size() < kMostNames) names.insert(NameOf(process));
  }
  names.erase("");
  names.erase(kSandboxProgram);
  return absl::StrJoin(names, ", ");
}

class Supervisor {
 public:
  Supervisor(const Instructions& instructions, LogWriter log)
      : instructions_(instructions), log_(std::move(log)) {}

  absl::Status Start() {
    // Whatever the command leaves behind becomes our child, however it detaches itself.
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return FileError("become", "a subreaper");
    sigset_t all;
    sigfillset(&all);
    signals_ = FileDescriptor(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
    std::array<int, 2> ends = {};
    if (!signals_.valid() || pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("make", "a pipe");
    output_ = FileDescriptor(ends[0]);
    const FileDescriptor write_end(ends[1]);
    fcntl(output_.get(), F_SETFL, O_NONBLOCK);

    if (instructions_.memory_limit > 0) LimitMemory();
    const absl::Time start_time = absl::Now();
    ASSIGN_OR_RETURN(command_,
                     StartCommand(instructions_, cgroup_ ? &*cgroup_ : nullptr, write_end.get()));
    Record(Journal::EncodeStart(command_, start_time));
    stop_.emplace(command_);
    program_.emplace(command_, start_time);
    meeting_.emplace(instructions_.meeting, start_time);
    return absl::OkStatus();
  }

  void Run() {
    while (Reap()) {
      if (exit_ && !exit_recorded_ && leftovers_time_ == kNever) OutliveCommand();
      ActOnSignals();
      ActOnTime();
      Wait();
    }
    has_children_ = false;
    while (CopyOutput()) {
    }
    log_.Finish().IgnoreError();
    if (cgroup_) cgroup_->Remove();
    // In one write where it can be, so that the backend makes one report of it.
    Record((exit_recorded_ ? "" : EncodeExit("")) + Journal::EncodeDone());
  }

 private:
  bool Succeeded() const { return exit_->code == 0 && exit_->cause == ExitCause::kItself; }

  // The command has ended, and other processes have not. A failure is told at once, and a success
  // once it is known which of them had to be stopped.
  void OutliveCommand() {
    leftovers_time_ = absl::Now() + (terminating_ ? absl::ZeroDuration() : kDrainTime);
    if (Succeeded()) return;
    CopyOutput();
    Record(EncodeExit(""));
  }

  void StopLeftovers() {
    leftovers_time_ = kNever;
    if (!exit_recorded_) Record(EncodeExit(NameLeftovers()));
    Terminate();
  }

  std::string EncodeExit(const std::string& leftovers) {
    exit_recorded_ = true;
    NoteUse();
    if (Succeeded()) {
      std::vector<std::string>& notes = exit_->notes;
      notes = ReadNotes(ReadFile(instructions_.notes_path).value_or(""));
      if (!leftovers.empty()) notes.push_back(LeftoversNote(leftovers));
      if (log_.has_lost_output()) notes.emplace_back(kLostOutputNote);
      if (std::string note = meeting_->Conclude(); !note.empty()) notes.push_back(std::move(note));
    }
    return Journal::EncodeExit(*exit_);
  }

  void NoteUse() {
    rusage collected = {};
    getrusage(RUSAGE_CHILDREN, &collected);
    exit_->cpu_time = absl::DurationFromTimeval(collected.ru_utime) +
                      absl::DurationFromTimeval(collected.ru_stime);
    exit_->peak_bytes = std::max(collected.ru_maxrss * 1024, bytes_at_kill_);
    if (has_children_) exit_->cpu_time = CpuTimeBelow(getpid(), TreeBelow(getpid()));
  }

  // False unless the kernel has killed a process of the cgroup.
  bool BlameCgroup() {
    if (!cgroup_ || !cgroup_->SawOomKill()) return false;
    Blame(ExitCause::kMemoryLimit);
    bytes_at_kill_ = cgroup_->PeakBytes().value_or(instructions_.memory_limit);
    return true;
  }

  void LimitMemory() {
    if (!instructions_.cgroup.empty()) {
      MemoryCgroup cgroup(instructions_.cgroup);
      const absl::Status made = cgroup.Create(instructions_.memory_limit);
      if (made.ok()) {
        alarm_ = cgroup.OpenAlarm();
        cgroup_ = std::move(cgroup);
        return;
      }
      Log(absl::StrCat("slipway: ", made.message(), "; memory is sampled instead\n"));
    }
    memory_check_time_ = absl::Now() + kMemorySampling;
  }

  // False once no child is left.
  bool Reap() {
    while (true) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG | __WALL);
      if (child <= 0) return child == 0;
      if (child != command_ || exit_) continue;
      const absl::Time now = absl::Now();
      BlameCgroup();
      exit_ = Exit{ExitCodeOf(status), now, cause_};
      stop_->ForgetCommand();
    }
  }

  void Blame(ExitCause cause) {
    if (cause_ == ExitCause::kItself) cause_ = cause;
  }

  // The grace belongs to all processes, and does not end when the command's shell does.
  void Terminate() {
    if (std::exchange(terminating_, true)) return;
    stop_time_ = absl::Now();
    kill_time_ = std::min(kill_time_, absl::Now() + instructions_.stop_grace);
  }

  void ActOnSignals() {
    for (const int signal : std::exchange(received_, {})) {
      if (signal != kStopSignal && signal != SIGTERM && signal != SIGINT) continue;
      Blame(signal == kStopSignal ? ExitCause::kStopOrder : ExitCause::kOutsider);
      if (exit_) StopLeftovers();
      Terminate();
    }
  }

  void ActOnTime() {
    const absl::Time now = absl::Now();
    if (now >= memory_check_time_) CheckMemory(now);
    if (now >= leftovers_time_) StopLeftovers();
    if (now >= stop_time_) stop_time_ = stop_->Advance(now);
    if (IsWorking()) WatchWork(now);
    if (now >= kill_time_) {
      KillDescendants();
      kill_time_ = now + kKillAgain;
    }
    if (now >= partial_line_time_) {
      log_.FlushPartial().IgnoreError();
      NoteLogState();
      partial_line_time_ = log_.is_blocked() ? now + kLogRetry : kNever;
    }
  }

  bool IsWorking() const { return !exit_ && !terminating_; }

  void WatchWork(absl::Time now) {
    if (now >= program_->next_look()) {
      if (const auto program = program_->Look(now)) Record(Journal::EncodeProgram(*program));
    }
    if (now < meeting_->next_look()) return;
    if (const std::optional<std::string> note = meeting_->Look(now)) {
      Log(absl::StrCat(kNotePrefix, *note, "\n"));
      Record(Journal::EncodeNote(*note == kMetNote ? "" : *note));
    }
  }

  void CheckMemory(absl::Time now) {
    const std::optional<int64_t> held =
        cgroup_ ? std::nullopt
                : HeldBeyond(DescendantsOf(getpid(), ListProcesses()), instructions_.memory_limit);
    if (held) bytes_at_kill_ = *held;
    if (held || BlameCgroup()) {
      Blame(ExitCause::kMemoryLimit);
      kill_time_ = now;
      memory_check_time_ = kNever;
    } else if (cgroup_) {
      memory_check_time_ = --alarm_rechecks_left_ > 0 ? now + kAlarmRecheck : kNever;
    } else {
      memory_check_time_ = now + kMemorySampling;
    }
  }

  // Signals are only noted here, so that a command that has already exited is not taken for one
  // that was stopped.
  void Wait() {
    std::array<pollfd, 4> sources = {{{output_.get(), POLLIN, 0},
                                      {signals_.get(), POLLIN, 0},
                                      {alarm_.get(), POLLIN, 0},
                                      {program_->exit_notice(), POLLIN, 0}}};
    const absl::Time next_look =
        IsWorking() ? std::min(program_->next_look(), meeting_->next_look()) : kNever;
    const absl::Time deadline = std::min({kill_time_, stop_time_, leftovers_time_, next_look,
                                          memory_check_time_, partial_line_time_});
    const timespec timeout = absl::ToTimespec(std::max(deadline - absl::Now(), absl::Duration()));
    ppoll(sources.data(), sources.size(), deadline == kNever ? nullptr : &timeout, nullptr);
    if (sources[0].revents != 0) CopyOutput();
    if (sources[3].revents != 0) program_->NoteExit(absl::Now());
    signalfd_siginfo signal = {};
    while (sources[1].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0) {
      received_.insert(static_cast<int>(signal.ssi_signo));
    }
    if (eventfd_t rings = 0; sources[2].revents != 0 && eventfd_read(alarm_.get(), &rings) == 0) {
      alarm_rechecks_left_ = kAlarmRechecks;
      memory_check_time_ = absl::Now();
    }
  }

  // False if there was none.
  bool CopyOutput() {
    std::array<char, 64 << 10> buffer;
    const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
    if (size == 0) output_ = FileDescriptor();
    if (size <= 0) return false;
    Log({buffer.data(), static_cast<size_t>(size)});
    return true;
  }

  // A full disk costs output, not the job.
  void Log(absl::string_view bytes) {
    const absl::Time now = absl::Now();
    log_.Append(now, bytes).IgnoreError();
    log_.Flush().IgnoreError();
    NoteLogState();
    const bool ended_a_line = bytes.find('\n') != absl::string_view::npos;
    if (ended_a_line) partial_line_time_ = kNever;
    if (log_.has_unfinished_line() || log_.is_blocked()) {
      partial_line_time_ = std::min(partial_line_time_, now + kPartialLineDelay);
    }
  }

  // Only so often, since on a full disk the journal has no more than its first block.
  void NoteLogState() {
    constexpr int kMostChanges = 20;
    if (log_.is_blocked() == told_blocked_ || ++log_changes_ > kMostChanges) return;
    told_blocked_ = log_.is_blocked();
    Record(Journal::EncodeNote(told_blocked_            ? kLosingOutputNote
                               : log_.has_lost_output() ? kLostOutputNote
                                                        : ""));
  }

  const Instructions& instructions_;
  LogWriter log_;
  FileDescriptor signals_;
  FileDescriptor output_;
  FileDescriptor alarm_;
  std::optional<MemoryCgroup> cgroup_;
  pid_t command_ = 0;
  std::set<int> received_;
  ExitCause cause_ = ExitCause::kItself;
  std::optional<Exit> exit_;
  bool exit_recorded_ = false;
  bool has_children_ = true;
  // The memory for which it was killed, if it was.
  int64_t bytes_at_kill_ = 0;
  // These three are set once the command has started.
  std::optional<GracefulStop> stop_;
  std::optional<ProgramWatch> program_;
  std::optional<MeetingWatch> meeting_;
  bool terminating_ = false;
  bool told_blocked_ = false;
  int log_changes_ = 0;
  int alarm_rechecks_left_ = 0;
  absl::Time leftovers_time_ = kNever;
  absl::Time stop_time_ = kNever;
  absl::Time kill_time_ = kNever;
  absl::Time memory_check_time_ = kNever;
  absl::Time partial_line_time_ = kNever;
};

}  // namespace

absl::Status Supervise(const Instructions& instructions) {
  ASSIGN_OR_RETURN(LogWriter log,
                   LogWriter::Open(instructions.log_directory, instructions.max_log_bytes));
  const std::string mark = StartMarkPath(instructions.log_directory);
  if (!FileDescriptor(creat(mark.c_str(), 0600)).valid()) return FileError("create", mark);
  Supervisor supervisor(instructions, std::move(log));
  RETURN_IF_ERROR(supervisor.Start());
  supervisor.Run();
  return absl::OkStatus();
}

}  // namespace slipway::submitter

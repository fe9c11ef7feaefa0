#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/submitter/supervisor/process_settings.h"

// What the local backend and a replica's supervisor say to each other.
//
// The backend opens and locks the replica's journal, and starts the supervisor with that descriptor
// and with its instructions on standard input. The lock is thus held without a gap from before the
// supervisor exists until it has exited, and the supervisor writes its pid before it starts
// anything. So a journal that is unlocked and empty proves that the replica never started.
namespace slipway::submitter {

inline constexpr char kSupervisorProgram[] = "slipway-supervisor";
// The argument with which the supervisor's program becomes a replica's command.
inline constexpr char kEnterArgument[] = "--enter";
inline constexpr int kJournalDescriptor = 3;
// Asks the supervisor to stop its replica. SIGTERM does too, but counts as a preemption.
inline constexpr int kStopSignal = SIGUSR1;

// The port that shows whether a job's processes have met, as in MeetingPoint.
struct Meeting {
  // Zero for a replica with none to watch.
  int port = 0;
  int ranks = 0;
  bool has_peers = false;
  bool needs_launcher = false;
  bool resets_connections = false;
};

// What makes instructions those of an exec, as in exec_frames.h.
struct ExecSettings {
  // That of its replica. Zero for a replica's own command.
  pid_t supervisor = 0;
  bool has_terminal = false;
  // "ROWS COLUMNS".
  std::string terminal_size;
};

struct Instructions {
  std::vector<std::string> argv;
  // NAME=value.
  std::vector<std::string> environment;
  std::string working_directory;
  std::string log_directory;
  int64_t max_log_bytes = 0;
  absl::Duration stop_grace;
  // Zero for none.
  int64_t memory_limit = 0;
  // The cgroup to make for that limit. Empty to enforce it by sampling.
  std::string cgroup;
  ProcessSettings process;
  // Where the command's shell leaves its notes.
  std::string notes_path;
  Meeting meeting;
  // For a confined replica: the command that runs the supervisor's program in the sandbox, where it
  // reads these instructions again and becomes `argv`. Only the variables here reach that command.
  std::vector<std::string> sandbox_argv;
  std::vector<std::string> sandbox_environment;
  ExecSettings exec;

  std::string Encode() const;
  static absl::StatusOr<Instructions> Decode(std::string bytes);
};

// Who ended a command.
enum class ExitCause { kItself = 0, kMemoryLimit = 1, kStopOrder = 2, kOutsider = 3 };

struct Exit {
  // 128 plus the signal, if a signal ended it.
  int code = 0;
  absl::Time time;
  ExitCause cause = ExitCause::kItself;
  // For a command that succeeded: what the status is to say of it.
  std::vector<std::string> notes;
  // What its processes have used. Zero from a supervisor of release 0.1.0.
  absl::Duration cpu_time;
  int64_t peak_bytes = 0;
};

// A replica's life so far. The file only grows, by the results of the Encode functions.
struct Journal {
  pid_t supervisor = 0;
  pid_t command = 0;
  absl::Time start_time;
  // The latest of each: the user's program, which may be `command`, and a note while it runs.
  pid_t program = 0;
  std::string note;
  std::optional<Exit> exit;
  // Why the command could not be started, if the machine is to blame.
  std::string error;
  // No process is left, and the log is complete.
  bool done = false;

  static std::string EncodeClaim(pid_t supervisor);
  static std::string EncodeStart(pid_t command, absl::Time time);
  static std::string EncodeProgram(pid_t program);
  static std::string EncodeNote(absl::string_view note);
  static std::string EncodeExit(const Exit& exit);
  static std::string EncodeError(const absl::Status& error);
  static std::string EncodeDone();
  static Journal Decode(std::string bytes);
};

}  // namespace slipway::submitter

#include "services/submitter/supervisor/protocol.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "services/submitter/supervisor/fields.h"

namespace slipway::submitter {
namespace {

// A supervisor outlives the server that started it, so later releases must read its journal.
constexpr int kVersion = 1;
// A supervisor of version 1 would run a replica without its sandbox.
constexpr int kInstructionsVersion = 2;

}  // namespace

std::string Instructions::Encode() const {
  Fields fields;
  fields.Add("version", kInstructionsVersion)
      .AddAll("sandbox_argument", sandbox_argv)
      .AddAll("sandbox_variable", sandbox_environment)
      .AddAll("argument", argv)
      .AddAll("variable", environment)
      .Add("working_directory", working_directory)
      .Add("log_directory", log_directory)
      .Add("max_log_bytes", max_log_bytes)
      .Add("stop_grace_millis", absl::ToInt64Milliseconds(stop_grace))
      .Add("memory_limit", memory_limit)
      .Add("cgroup", cgroup)
      .Add("notes_path", notes_path)
      .Add("meeting_port", meeting.port)
      .Add("meeting_ranks", meeting.ranks)
      .Add("meeting_has_peers", meeting.has_peers ? 1 : 0)
      .Add("meeting_needs_launcher", meeting.needs_launcher ? 1 : 0)
      .Add("meeting_resets", meeting.resets_connections ? 1 : 0)
      .Add("exec_supervisor", exec.supervisor)
      .Add("exec_has_terminal", exec.has_terminal ? 1 : 0)
      .Add("exec_terminal_size", exec.terminal_size);
  process.AddTo(fields);
  return fields.bytes();
}

absl::StatusOr<Instructions> Instructions::Decode(std::string bytes) {
  const Fields fields(std::move(bytes));
  if (fields.Number("version") != kInstructionsVersion || fields.All("argument").empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat(kSupervisorProgram, " is of another release than the server; restart that"));
  }
  return Instructions{
      .argv = fields.All("argument"),
      .environment = fields.All("variable"),
      .working_directory = fields.Text("working_directory"),
      .log_directory = fields.Text("log_directory"),
      .max_log_bytes = fields.Number("max_log_bytes"),
      .stop_grace = absl::Milliseconds(fields.Number("stop_grace_millis")),
      .memory_limit = fields.Number("memory_limit"),
      .cgroup = fields.Text("cgroup"),
      .process = ProcessSettings::From(fields),
      .notes_path = fields.Text("notes_path"),
      .meeting = {.port = static_cast<int>(fields.Number("meeting_port")),
                  .ranks = static_cast<int>(fields.Number("meeting_ranks")),
                  .has_peers = fields.Number("meeting_has_peers") != 0,
                  .needs_launcher = fields.Number("meeting_needs_launcher") != 0,
                  .resets_connections = fields.Number("meeting_resets") != 0},
      .sandbox_argv = fields.All("sandbox_argument"),
      .sandbox_environment = fields.All("sandbox_variable"),
      .exec = {static_cast<pid_t>(fields.Number("exec_supervisor")),
               fields.Number("exec_has_terminal") != 0, fields.Text("exec_terminal_size")}};
}

std::string Journal::EncodeClaim(pid_t supervisor) {
  return Fields().Add("version", kVersion).Add("supervisor", supervisor).bytes();
}

// Here and below, the field that Decode tests for comes last.
std::string Journal::EncodeStart(pid_t command, absl::Time time) {
  return Fields().Add("start_nanos", absl::ToUnixNanos(time)).Add("command", command).bytes();
}

std::string Journal::EncodeProgram(pid_t program) {
  return Fields().Add("program", program).bytes();
}

std::string Journal::EncodeNote(absl::string_view note) {
  return Fields().Add("note", note).bytes();
}

std::string Journal::EncodeExit(const Exit& exit) {
  return Fields()
      .AddAll("exit_note", exit.notes)
      .Add("exit_code", exit.code)
      .Add("cpu_micros", absl::ToInt64Microseconds(exit.cpu_time))
      .Add("peak_bytes", exit.peak_bytes)
      .Add("ender", static_cast<int>(exit.cause))
      .Add("exit_nanos", absl::ToUnixNanos(exit.time))
      .bytes();
}

std::string Journal::EncodeError(const absl::Status& error) {
  return Fields().Add("error", error.message()).bytes();
}

std::string Journal::EncodeDone() { return Fields().Add("done", 1).bytes(); }

Journal Journal::Decode(std::string bytes) {
  const Fields fields(std::move(bytes));
  Journal journal{.supervisor = static_cast<pid_t>(fields.Number("supervisor")),
                  .command = static_cast<pid_t>(fields.Number("command")),
                  .start_time = absl::FromUnixNanos(fields.Number("start_nanos")),
                  .error = fields.Text("error"),
                  .done = fields.Number("done") != 0};
  if (const int64_t nanos = fields.Number("exit_nanos"); nanos != 0) {
    journal.exit =
        Exit{static_cast<int>(fields.Number("exit_code")),    absl::FromUnixNanos(nanos),
             static_cast<ExitCause>(fields.Number("ender")),  fields.All("exit_note"),
             absl::Microseconds(fields.Number("cpu_micros")), fields.Number("peak_bytes")};
  }
  if (!absl::SimpleAtoi(fields.Last("program"), &journal.program)) {
    journal.program = journal.command;
  }
  journal.note = fields.Last("note");
  return journal;
}

}  // namespace slipway::submitter

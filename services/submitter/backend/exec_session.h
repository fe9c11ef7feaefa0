#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway::submitter {

struct TerminalSize {
  int rows = 0;
  int columns = 0;
};

// A command to run in a replica.
struct ExecCommand {
  // Not empty.
  std::vector<std::string> argv;
  // Set if it is to have a terminal.
  std::optional<TerminalSize> terminal;
  // Who has asked for it.
  std::string user;
};

// A piece of its output, or its end.
struct ExecOutput {
  std::string output;
  std::string error_output;
  std::optional<int> exit_code;
};

// A command that runs in a replica. Calls block. One thread may give it input while another reads.
class ExecSession {
 public:
  // Neither may be in a call.
  virtual ~ExecSession() = default;

  // These three do nothing once it has ended, which Read tells.
  virtual void Write(absl::string_view input) = 0;
  virtual void CloseInput() = 0;
  virtual void Resize(TerminalSize size) = 0;

  // The last has the exit code.
  virtual absl::StatusOr<ExecOutput> Read() = 0;

  // Ends the session, and the calls that wait. Thread-safe.
  virtual void Abort() = 0;
};

}  // namespace slipway::submitter

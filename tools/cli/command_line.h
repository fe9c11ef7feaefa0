#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "tools/cli/command.h"

namespace slipway::cli {

struct CommandEntry {
  // "list", or "server stop" within the group "server".
  std::string name;
  std::string summary;
  // Null for a group, which comes before its commands.
  std::unique_ptr<Command> command;
};

// Fills in the arguments, and returns the chosen command. `global` may come before or after it. An
// exit code means that help or an error has been printed.
std::variant<Command*, ExitCode> ParseCommandLine(int argc, char** argv, const Arguments& global,
                                                  const std::vector<CommandEntry>& entries);

}  // namespace slipway::cli

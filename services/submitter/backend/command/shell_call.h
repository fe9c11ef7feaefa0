#pragma once

#include <string>
#include <vector>

#include "common/spec/frameworks/group.h"

// How a shell is told to run a role's `cmd`, on every backend.
//
// With `pipefail` a failed stage fails its pipeline, but so does `yes` in `yes | head`, and no
// option or trap can change that before `&&`, `if` or `set -e` acts on it. So each producer is put
// in a subshell that turns an end by SIGPIPE into success. Nothing is removed from the script, and
// its lines keep their numbers. A script that cannot be read runs as it is, with plain `pipefail`.
namespace slipway::submitter {

// The arguments for bash or another POSIX shell, from "-c" on. Empty if the role's `command` needs
// no shell. If the script goes on past a failed command, the shell appends a note to `notes_path`.
std::vector<std::string> ShellArguments(const Group& group, const Role& role,
                                        const std::string& notes_path);

}  // namespace slipway::submitter

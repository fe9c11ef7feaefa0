#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway {

struct Spawn {
  // The first is the program, which is looked for in this process's PATH.
  std::vector<std::string> arguments;
  // Each is NAME=value.
  std::vector<std::string> environment;
  // Descriptors. With -1 the first two are /dev/null. `output` takes errors too.
  int input = -1;
  int output = -1;
  // Errors go where this process's own do, and not to `output`.
  bool shares_errors = false;
  // If given, it becomes descriptor 3.
  int extra = -1;
  // A signal that is sent at once then waits until the program can act on it.
  bool block_signals = false;
  // Where it starts.
  const char* directory = "/";
};

// Starts a process in a session of its own, and so in its own group and out of a terminal's reach.
// It gets none of this one's other descriptors, nor its signal settings.
absl::StatusOr<pid_t> SpawnDetached(const Spawn& spawn);

// As exec takes them. Valid as long as `strings` is.
inline std::vector<char*> ToExecList(const std::vector<std::string>& strings) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (const std::string& text : strings) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

}  // namespace slipway

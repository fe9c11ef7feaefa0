#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/base/file_descriptor.h"

// What a replica needs of the machine that it runs on.
namespace slipway::submitter {

// The path of one of Slipway's programs, which lie side by side.
absl::StatusOr<std::string> FindBesideSelf(const std::string& program);

// The path of a program in `first` or this process's PATH. Empty if it is in neither.
std::string FindInPath(const std::string& program, absl::string_view first = "");

// What runs a `cmd`: bash, or /bin/sh if there is none.
std::string FindShell();

// The directory of this process's memory cgroup.
absl::StatusOr<std::string> FindOwnCgroup();
// The same, from the texts of /proc/self/cgroup and /proc/self/mountinfo.
absl::StatusOr<std::string> FindOwnCgroup(absl::string_view memberships, absl::string_view mounts);

// Whether a list of cgroup controllers has that of memory.
bool ListsMemory(absl::string_view list);

// Nothing else can take the port while this lasts.
struct HeldPort {
  int number = 0;
  FileDescriptor socket;
};

// A port for a replica. `is_taken` knows those that are promised, and may not be bound yet.
absl::StatusOr<HeldPort> HoldFreePort(absl::FunctionRef<bool(int)> is_taken);

}  // namespace slipway::submitter

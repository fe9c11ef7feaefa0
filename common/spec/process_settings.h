#pragma once

#include <sys/resource.h>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "slipway/v1/experiment.pb.h"

namespace slipway {

struct NamedLimit {
  absl::string_view name;
  int resource;
};

inline constexpr NamedLimit kResourceLimits[] = {
    {"as", RLIMIT_AS},           {"core", RLIMIT_CORE},         {"cpu", RLIMIT_CPU},
    {"data", RLIMIT_DATA},       {"fsize", RLIMIT_FSIZE},       {"locks", RLIMIT_LOCKS},
    {"memlock", RLIMIT_MEMLOCK}, {"msgqueue", RLIMIT_MSGQUEUE}, {"nice", RLIMIT_NICE},
    {"nofile", RLIMIT_NOFILE},   {"nproc", RLIMIT_NPROC},       {"rss", RLIMIT_RSS},
    {"rtprio", RLIMIT_RTPRIO},   {"rttime", RLIMIT_RTTIME},     {"sigpending", RLIMIT_SIGPENDING},
    {"stack", RLIMIT_STACK}};

// Those of the calling thread.
v1::ProcessSettings OwnProcessSettings();

// INVALID_ARGUMENT, naming the field of a request's launch context, for a value that cannot be.
absl::Status CheckProcessSettings(const v1::ProcessSettings& settings);

rlimit ToRlimit(const v1::ResourceLimit& limit);

}  // namespace slipway

#pragma once

#include <cstdint>

#include "absl/time/time.h"

// The names that replicas meet under. Releases that run side by side must agree on them.
namespace slipway::experiment::postgres {

// Advisory locks, which belong to one database. The high bytes spell "slip".
inline constexpr int64_t kWriteLock = 0x736c6970'00000001;
inline constexpr int64_t kLeadLock = 0x736c6970'00000002;
inline constexpr int64_t kPresenceLock = 0x736c6970'00000003;

inline constexpr char kListen[] = "LISTEN slipway";
// The payload is the name of the replica that commits.
inline constexpr char kNotify[] = "SELECT pg_notify('slipway', encode(?, 'escape'))";

// How long a session that holds one of the locks may be silent before the server ends it.
inline constexpr absl::Duration kLease = absl::Seconds(3);

}  // namespace slipway::experiment::postgres

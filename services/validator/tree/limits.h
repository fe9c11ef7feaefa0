#pragma once

#include <cstddef>

#include "common/yaml/parse.h"

// The limits on a spec, besides kMaxSpecBytes. docs/reference/spec.md states them all.
namespace slipway::validator {

inline constexpr size_t kMaxDocuments = 1000;
inline constexpr yaml::ReadLimits kReadLimits = {
    .subject = "the spec", .depth = 32, .values = 50'000, .bytes = 4 << 20};
inline constexpr size_t kMaxOverrides = 256;
inline constexpr size_t kMaxViolations = 1000;

// Linux passes no longer argument or variable to a program (MAX_ARG_STRLEN, less the NUL).
inline constexpr size_t kMaxArgumentBytes = (128 << 10) - 1;
inline constexpr int kMaxArguments = 4096;
inline constexpr size_t kMaxVariables = 1000;

// The addresses of all replicas must fit one variable, such as TF_CONFIG.
inline constexpr int kMaxReplicas = 1024;
inline constexpr size_t kMaxRoles = 32;
// A pod's name holds the id, the attempt, the role and the index in 63 characters.
inline constexpr size_t kMaxRoleBytes = 20;
inline constexpr int kMaxProcessesPerReplica = 65'536;
inline constexpr size_t kMaxResources = 32;
inline constexpr int kMaxVolumes = 64;
// Of one mapping or list.
inline constexpr size_t kMaxManifestEntries = 1000;

inline constexpr size_t kMaxNameBytes = 253;
inline constexpr int kMaxTags = 64;
inline constexpr int kMaxBackoffLimit = 1000;
inline constexpr int kMaxDependencies = 256;

inline constexpr size_t kMaxSweepParameters = 32;
inline constexpr size_t kMaxSweepValueBytes = 1000;
inline constexpr int kMaxTrials = 100'000;
inline constexpr int kMaxParallelTrials = 1000;

}  // namespace slipway::validator

#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

// Tells a user's program from the shells and launchers that stand in front of it.
namespace slipway::shell {

inline constexpr absl::string_view kShells[] = {"ash", "bash", "dash", "ksh", "sh", "zsh"};

// Programs and Python modules that start one process for each rank.
inline constexpr absl::string_view kRankLaunchers[] = {"accelerate",
                                                       "accelerate-launch",
                                                       "accelerate.commands.launch",
                                                       "deepspeed",
                                                       "deepspeed.launcher.launch",
                                                       "deepspeed.launcher.runner",
                                                       "fabric",
                                                       "horovodrun",
                                                       "hydra_pmi_proxy",
                                                       "mpiexec",
                                                       "mpiexec.hydra",
                                                       "mpirun",
                                                       "orterun",
                                                       "prterun",
                                                       "torch.distributed.launch",
                                                       "torch.distributed.run",
                                                       "torchrun"};

// Programs that run another as their child, and wait for it.
inline constexpr absl::string_view kWrappers[] = {
    "conda", "dumb-init", "flock",  "hatch",   "make",   "mamba",   "micromamba",
    "nsys",  "pdm",       "pipenv", "pixi",    "poetry", "runuser", "setsid",
    "su",    "sudo",      "time",   "timeout", "tini",   "uv",      "xargs"};

// Programs that may feed a pipeline, and are never its point.
inline constexpr absl::string_view kFeeders[] = {
    "awk", "cat", "curl", "cut",  "find", "grep", "gunzip", "gzip", "head",
    "jq",  "ls",  "pv",   "sed",  "seq",  "shuf", "sleep",  "sort", "tail",
    "tar", "tee", "tr",   "wget", "xz",   "yes",  "zcat",   "zstd"};

enum class ProgramKind { kShell, kRankLauncher, kWrapper, kProgram };

absl::string_view BaseName(absl::string_view path);

bool IsPython(absl::string_view path);

// The name that people know a command by: that of its program, or for Python that of the script or
// module.
std::string ProgramName(absl::Span<const std::string> argv);

ProgramKind KindOf(absl::string_view name);

}  // namespace slipway::shell

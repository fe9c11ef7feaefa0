#pragma once

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// A probe looks at the processes of one replica, and answers in text. The supervisor's
// (supervisor/probes.h) and the shell's in a pod (kubernetes/render/probe_scripts.h) follow the
// same rules.
namespace slipway::submitter {

enum class ProbeKind {
  // Words NAME=NUMBER, each where it is known: cpu_micros, memory and peak in bytes, and for each
  // GPU gpu_percent and gpu_memory.
  kTotals,
  // The same, and cpu_millicores over kCpuSamplingTime.
  kUse,
  // For each Python process a line "process PID PARENT RANK LOCAL_RANK STATE", with "-" for a
  // variable that it lacks. The state is "dumped", and faulthandler's lines follow; or "silent"; or
  // "unhooked".
  kStacks,
  // The same. One that gave no stack, and would write one on SIGABRT, is stopped and is "frozen".
  kStacksOrFreeze,
  // Aborts the frozen ones one at a time, and lists them in that order. Their stacks go to the log.
  // All replicas are frozen first, or the end of one rank would move the others.
  kAbortFrozen,
};

inline constexpr absl::Duration kCpuSamplingTime = absl::Milliseconds(500);
// How long a process gets to write its stacks.
inline constexpr absl::Duration kDumpPatience = absl::Seconds(3);

// A process that has the hook holds an unlinked file whose path begins so.
inline constexpr absl::string_view kDumpFilePrefix = "/dev/shm/slipway-stacks-";

// The hook is a file of this name, in a directory that goes first in PYTHONPATH. It uses SIGURG
// because a process that has lost the handler ignores that signal.
inline constexpr char kStackHookFile[] = "sitecustomize.py";
inline constexpr char kStackHook[] = R"py(def _slipway():
    """Has SIGURG write the stacks of this process for `slipway stack`."""
    import os, sys
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    def create():
        path = "/dev/shm/slipway-stacks-" + os.urandom(8).hex()
        file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        os.unlink(path)
        return file, os.fstat(file)
    def after_fork():
        try:
            if os.path.samestat(os.fstat(dump[0]), dump[1]):
                file, dump[1] = create()
                os.dup2(file, dump[0], False)
                os.close(file)
        except OSError:
            pass
    try:
        import faulthandler, _signal
        dump = list(create())
        faulthandler.register(_signal.SIGURG, dump[0])
        os.register_at_fork(after_in_child=after_fork)
    except Exception:
        pass
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)
_slipway()
)py";

}  // namespace slipway::submitter

"""Moments that a job prints itself.

They are read from /proc/uptime, to 10 ms: BusyBox's `date` gives only whole seconds.
"""

import time
from collections.abc import Iterable


def command(label: str) -> str:
    """Shell that prints the label and the moment, and starts no process."""
    return f"read now rest </proc/uptime; echo {label} $now"


def now() -> float:
    """The present, on the jobs' clock and as coarse as theirs."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) * 100 // 1 / 100


def from_wall_clock(seconds: float) -> float:
    """Turns a recent `time.time()` into a moment on the jobs' clock."""
    return now() - (time.time() - seconds)


def find(label: str, lines: Iterable[str]) -> list[float]:
    """The moments with this label, in seconds."""
    return [float(line.split()[1]) for line in lines if line.startswith(f"{label} ")]

"""What a submitter on Kubernetes has used since it started."""

import ctypes
import os
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from comparison.figures import report
from support.tenant import Tenant

_TARGET_MEGABYTES = 150


@dataclass(frozen=True)
class Usage:
    cpu_millis: float
    peak_megabytes: float
    requests_by_verb: Counter[str]

    @property
    def requests(self) -> int:
        return self.requests_by_verb.total()


def _cpu_seconds(pid: int) -> float:
    """Of all threads, and finer than the ticks of /proc/PID/stat."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)


def read(tenant: Tenant) -> Usage:
    submitter = tenant.deployment.server("submitter")
    status = Path(f"/proc/{submitter.process.pid}/status").read_text()
    cpu_millis = _cpu_seconds(submitter.process.pid) * 1000
    requests: Counter[str] = Counter()
    for name, count in submitter.metrics().items():
        if verb := re.match(r'slipway_kubernetes_requests_total.*verb="(\w+)"', name):
            requests[verb[1]] += int(count)
    peak_megabytes = int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6
    return Usage(cpu_millis, peak_megabytes, requests)


def report_costs(key: str, tenant: Tenant, experiments: int) -> None:
    usage = read(tenant)
    name = "submitter's peak RSS"
    report(f"{key}.memory", name, usage.peak_megabytes, "MB", below=_TARGET_MEGABYTES)
    name = "submitter's CPU time for each experiment"
    report(f"{key}.cpu", name, usage.cpu_millis / experiments, "ms")
    name = "requests to the API server for each experiment"
    report(f"{key}.requests", name, usage.requests / experiments, "")
    for verb, count in sorted(usage.requests_by_verb.items()):
        report(f"{key}.requests.{verb}", f"  {verb}", count / experiments, "")

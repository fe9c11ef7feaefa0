"""The scenario `wide-job`: what one job costs a submitter, and one with ten times its replicas.

The cluster is real, but no pod can be scheduled, so the one node's kubelet is spared.
"""

import contextlib
import ctypes
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comparison import arguments
from comparison.figures import report

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from support.api import pb
from support.cluster import Cluster
from support.deployment import Deployment
from support.tenant import Tenant

_REASON = "cannot be scheduled"
_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Usage:
    """Of a submitter, since it started."""

    cpu_millis: float
    requests: float
    peak_megabytes: float


def _cpu_seconds(pid: int) -> float:
    """Of all threads, and finer than the ticks of /proc/PID/stat."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)


def _usage(submitter: Any) -> Usage:
    status = Path(f"/proc/{submitter.process.pid}/status").read_text()
    return Usage(
        cpu_millis=_cpu_seconds(submitter.process.pid) * 1000,
        requests=sum(
            count
            for name, count in submitter.metrics().items()
            if name.startswith("slipway_kubernetes_requests_total")
        ),
        peak_megabytes=int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6,
    )


def _wait_for(tenant: Tenant, experiment_id: str, holds: Callable[[Any], bool]) -> None:
    """Looks seldom, since the status of a wide job is large."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not holds(status := tenant.client.get(experiment_id).status):
        if status.phase in (pb.PHASE_FAILED, pb.PHASE_SUCCEEDED) or time.monotonic() > deadline:
            sys.exit(f"{experiment_id} is {pb.Phase.Name(status.phase)}: {status.message}")
        time.sleep(0.5)


def _submit(tenant: Tenant, replicas: int) -> str:
    """Returns once the experiment, and each of its replicas, gives the scheduler's reason."""

    def all_wait(status: Any) -> bool:
        told = [_REASON in each.message for attempt in status.attempts for each in attempt.replicas]
        return sum(told) == replicas and _REASON in status.message

    # Not TensorFlow, whose TF_CONFIG names every replica in every pod.
    spec = tenant.job(
        framework="PyTorch",
        roles={"Master": 1, "Worker": replicas - 1},
        kubernetes={"nodeSelector": {"pool": "none"}},
    )
    experiment_id: str = tenant.client.create(spec).id
    _wait_for(tenant, experiment_id, all_wait)
    return experiment_id


def _cancel(tenant: Tenant, experiment_id: str) -> None:
    tenant.client.cancel(experiment_id)
    _wait_for(tenant, experiment_id, lambda status: status.phase == pb.PHASE_CANCELLED)
    tenant.wait_until_empty()


def _measure(tenant: Tenant, key: str, replicas: int) -> None:
    submitter = tenant.deployment.server("submitter")
    idle = _usage(submitter)
    experiment_id = _submit(tenant, replicas)
    waiting = _usage(submitter)
    _cancel(tenant, experiment_id)
    gone = _usage(submitter)

    def show(part: str, name: str, value: float, unit: str = "") -> None:
        report(f"{key}.{part}", f"{replicas} replicas: {name}", value, unit)

    show("cpu", "submitter's CPU time", gone.cpu_millis - idle.cpu_millis, "ms")
    show("cpu.cancel", "  of that, after the cancel", gone.cpu_millis - waiting.cpu_millis, "ms")
    show("memory", "submitter's peak RSS", gone.peak_megabytes, "MB")
    show("memory.job", "  of that, above idle", gone.peak_megabytes - idle.peak_megabytes, "MB")
    show("requests", "requests to the API server", gone.requests - idle.requests)
    show("requests.cancel", "  of those, after the cancel", gone.requests - waiting.requests)


def _measure_alone(cluster: Cluster, directory: Path, key: str, replicas: int) -> None:
    """With services and a namespace of its own, so that the peak is this job's."""
    directory.mkdir()
    with contextlib.closing(Deployment(directory)) as deployment:

        def deploy(flags_of: dict[str, list[str]]) -> Deployment:
            deployment.start_services([], flags_of)
            return deployment

        tenant = Tenant(cluster, "kubernetes", deploy)
        tenant.start()
        _measure(tenant, key, replicas)


def main() -> None:
    directory, quick = arguments.parse()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    small = 10 if quick else 100
    cluster = Cluster(directory / "cluster")
    try:
        cluster.up(os.getpid(), False, "--nodes=1")
        for key, replicas in (("small", small), ("large", 10 * small)):
            _measure_alone(cluster, directory / key, key, replicas)
    finally:
        cluster.down()


if __name__ == "__main__":
    main()

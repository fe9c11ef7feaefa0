"""The scenario `wide-job`: what one job costs, and one with ten times its replicas.

The cluster is real, but no pod can be scheduled, so the one node's kubelet is spared.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

from comparison import arguments, cluster_bed, launcher_time, submitter_usage
from comparison.cluster_bed import SCHEDULERS_REASON
from comparison.figures import report
from support.api import pb
from support.tenant import Tenant

_PATIENCE_SECONDS = 600


def _wait_for(tenant: Tenant, experiment_id: str, holds: Callable[[Any], bool]) -> None:
    """Looks seldom, since the status of a wide job is large."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not holds(status := tenant.client.get(experiment_id).status):
        if status.phase in (pb.PHASE_FAILED, pb.PHASE_SUCCEEDED) or time.monotonic() > deadline:
            sys.exit(f"{experiment_id} is {pb.Phase.Name(status.phase)}: {status.message}")
        time.sleep(0.5)


def _submit(tenant: Tenant, replicas: int) -> tuple[str, float, list[bytes]]:
    """Returns the experiment's id, the seconds until all its pods existed, and their events."""
    # Not TensorFlow, whose TF_CONFIG names every replica in every pod.
    spec = tenant.job(
        launcher_time.COMMAND,
        framework="PyTorch",
        roles={"Master": 1, "Worker": replicas - 1},
        kubernetes=cluster_bed.UNSCHEDULABLE,
    )
    added: list[bytes] = []
    with cluster_bed.connect(tenant.cluster) as watch:
        # Placeholders for an autoscaler have no role.
        pods = f"/api/v1/namespaces/{tenant.namespace}/pods?labelSelector=slipway.io/role"
        events = watch.watch_changes(pods, _PATIENCE_SECONDS)
        began = time.monotonic()
        experiment_id = tenant.client.create(spec).id
        while len(added) < replicas:
            if (event := next(events)).startswith(b'{"type":"ADDED"'):
                added.append(event)
        return experiment_id, time.monotonic() - began, added


def _wait_for_reasons(tenant: Tenant, experiment_id: str, replicas: int) -> None:
    """Returns once the experiment, and each of its replicas, gives the scheduler's reason."""

    def all_wait(status: Any) -> bool:
        messages = [each.message for attempt in status.attempts for each in attempt.replicas]
        told = sum(SCHEDULERS_REASON in message for message in messages)
        return told == replicas and SCHEDULERS_REASON in status.message

    _wait_for(tenant, experiment_id, all_wait)


def _cancel(tenant: Tenant, experiment_id: str) -> None:
    tenant.client.cancel(experiment_id)
    _wait_for(tenant, experiment_id, lambda status: status.phase == pb.PHASE_CANCELLED)
    tenant.wait_until_empty()


def _measure(tenant: Tenant, key: str, replicas: int, launches: int) -> None:
    idle = submitter_usage.read(tenant)
    experiment_id, seconds, events = _submit(tenant, replicas)
    _wait_for_reasons(tenant, experiment_id, replicas)
    waiting = submitter_usage.read(tenant)
    _cancel(tenant, experiment_id)
    gone = submitter_usage.read(tenant)
    pods = [json.loads(event)["object"] for event in events]
    launcher_millis = launcher_time.mean_millis(tenant.cluster, pods, launches)

    def show(part: str, name: str, value: float, unit: str = "") -> None:
        report(f"{key}.{part}", f"{replicas} replicas: {name}", value, unit)

    show("cpu", "submitter's CPU time", gone.cpu_millis - idle.cpu_millis, "ms")
    show("cpu.cancel", "  of that, after the cancel", gone.cpu_millis - waiting.cpu_millis, "ms")
    show("memory", "submitter's peak RSS", gone.peak_megabytes, "MB")
    show("memory.job", "  of that, above idle", gone.peak_megabytes - idle.peak_megabytes, "MB")
    show("requests", "requests to the API server", gone.requests - idle.requests)
    show("requests.cancel", "  of those, after the cancel", gone.requests - waiting.requests)
    show("startup", "start-up", seconds * 1000 + launcher_millis, "ms")
    show("startup.pods", "  of that, from the create until all pods exist", seconds * 1000, "ms")
    show("startup.launcher", "  and one pod's launcher, to its command", launcher_millis, "ms")
    show("pod", "a new pod, as a watch sends it", sum(map(len, events)) / replicas / 1000, "KB")


def main() -> None:
    given = arguments.parse()
    small, launches = (10, 20) if given.quick else (100, 200)
    with cluster_bed.cluster(given.directory / "cluster") as bed:
        for key, replicas in (("small", small), ("large", 10 * small)):
            # With services and a namespace of its own, so that the peak is this job's.
            with cluster_bed.slipway(bed, given.directory / key) as tenant:
                _measure(tenant, key, replicas, launches)


if __name__ == "__main__":
    main()

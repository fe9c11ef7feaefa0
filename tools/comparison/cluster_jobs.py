"""The scenario `cluster`: many experiments at once on Kubernetes, and the same Jobs made directly.

Each side has a new cluster, so that neither pays for what the other has left.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from comparison import arguments, cluster_bed, direct_jobs, submitter_usage, workload
from comparison.figures import report
from support.cluster import NODE, Cluster


def _next_completed(events: Iterator[bytes]) -> str:
    """The experiment id in the labels of the next Job that an event shows as complete."""
    while True:
        event = json.loads(next(events))
        metadata, status = event["object"]["metadata"], event["object"]["status"]
        if status.get("failed"):
            sys.exit(f"the Job {metadata['name']} failed: {status}")
        if "completionTime" in status:
            return str(metadata["labels"]["slipway.io/experiment"])


def _run_directly(bed: Cluster, count: int) -> float:
    """Keeps as many Jobs as the node takes pods. More would only keep the scheduler busy."""
    tenant = cluster_bed.bare_namespace(bed)
    jobs = direct_jobs.DirectJobs(tenant.job(workload.COMMAND))
    at_once = int(bed.kube.get("nodes", NODE)["status"]["allocatable"]["pods"])
    unsent = [direct_jobs.experiment_id(number) for number in range(count)]
    unfinished: set[str] = set()
    with cluster_bed.connect(bed) as writer, cluster_bed.connect(bed) as watch:
        events = watch.watch_changes(
            direct_jobs.collection("Job", tenant.namespace), workload.PATIENCE_SECONDS
        )
        began = time.monotonic()
        while unsent or unfinished:
            while unsent and len(unfinished) < at_once:
                jobs.create(writer, unsent[-1])
                unfinished.add(unsent.pop())
            if (completed := _next_completed(events)) in unfinished:
                unfinished.remove(completed)
                jobs.delete(writer, completed)
    tenant.wait_until_empty()
    return time.monotonic() - began


def _measure_experiments(bed: Cluster, directory: Path, count: int) -> None:
    with cluster_bed.slipway(bed, directory) as tenant:
        began = time.monotonic()
        workload.run_all(tenant.client, tenant.job(workload.COMMAND), count)
        tenant.wait_until_empty()
        name = f"{count} experiments, until all have ended and their objects are gone"
        report("cluster.experiments", name, time.monotonic() - began, "s")
        submitter_usage.report_costs("cluster", tenant, count)
        report("cluster.attempts", "attempts", workload.check_all_succeeded(tenant.client), "")


def main() -> None:
    given = arguments.parse()
    count = 20 if given.quick else 1000
    with cluster_bed.cluster(given.directory / "direct-cluster") as bed:
        name = f"{count} Jobs made directly, until all have completed and are gone"
        report("cluster.direct", name, _run_directly(bed, count), "s")
    with cluster_bed.cluster(given.directory / "cluster") as bed:
        _measure_experiments(bed, given.directory / "slipway", count)


if __name__ == "__main__":
    main()

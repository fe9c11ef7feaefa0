"""The scenarios `cluster-unschedulable` and `cluster-kubeflow`: experiments that no node can take.

All of them are in the cluster at once, which is the submitter's largest load.
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from comparison import arguments, cluster_bed, submitter_usage, workload
from comparison.figures import report
from support.api import pb
from support.client import TERMINAL
from support.tenant import Tenant


def _wait_for_all(tenant: Tenant, holds: Callable[[Any], bool]) -> None:
    deadline = time.monotonic() + workload.PATIENCE_SECONDS
    while waiting := [e for e in tenant.client.list(page_size=1000) if not holds(e.status)]:
        for each in waiting:
            if each.status.phase in TERMINAL or time.monotonic() > deadline:
                sys.exit(f"{each.id} is so:\n{each.status}")
        time.sleep(2)


def _measure(key: str, tenant: Tenant, count: int) -> None:
    spec = tenant.job(workload.COMMAND, kubernetes=cluster_bed.UNSCHEDULABLE)
    began = time.monotonic()

    def report_time(part: str, name: str) -> None:
        report(f"{key}.{part}", f"{count} experiments, until {name}", time.monotonic() - began, "s")

    ids = workload.create_all(tenant.client, spec, count)
    report_time("accepted", "all were accepted")
    _wait_for_all(tenant, lambda status: cluster_bed.SCHEDULERS_REASON in status.message)
    report_time("explained", "all gave the scheduler's reason")
    with ThreadPoolExecutor(workload.CLIENTS) as pool:
        list(pool.map(tenant.client.cancel, ids))
    _wait_for_all(tenant, lambda status: status.phase == pb.PHASE_CANCELLED)
    tenant.wait_until_empty()
    report_time("gone", "all were cancelled and gone")
    submitter_usage.report_costs(key, tenant, count)


def main() -> None:
    given = arguments.parse()
    [backend] = given.words
    # The queue would send only so many jobs that no node can take.
    flag = "--capacity=unlimited"
    with (
        cluster_bed.cluster(given.directory / "cluster", backend != "kubernetes") as bed,
        cluster_bed.slipway(bed, given.directory / "slipway", backend, flag) as tenant,
    ):
        _measure(f"unschedulable.{backend}", tenant, 20 if given.quick else 1000)


if __name__ == "__main__":
    main()

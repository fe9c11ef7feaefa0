"""The scenario `cluster-restart`: a crash to the next attempt running, against the pods by hand."""

import functools
import secrets

from comparison import arguments, cluster_bed, direct_jobs, restart, stamps
from support.tenant import Tenant


def _start_by_hand(tenant: Tenant, replicas: int) -> float:
    jobs = direct_jobs.DirectJobs(tenant.job(restart.STARTING_COMMAND, roles={"Worker": replicas}))
    # A name that DNS has been asked for before might be answered from a cache.
    copy_id = direct_jobs.experiment_id(secrets.randbits(48))
    pods = f"/api/v1/namespaces/{tenant.namespace}/pods"
    with cluster_bed.connect(tenant.cluster) as connection:

        def read_lines() -> list[str]:
            running = connection.get(f"{pods}?fieldSelector=status.phase%3DRunning")["items"]
            logs = [connection.call("GET", f"{pods}/{p['metadata']['name']}/log") for p in running]
            return b"".join(logs).decode().splitlines()

        began = stamps.now()
        jobs.create(connection, copy_id)
        running = restart.last_start(read_lines, replicas)
        jobs.delete(connection, copy_id)
    tenant.wait_until_empty()
    return running - began


def main() -> None:
    given = arguments.parse()
    with (
        cluster_bed.cluster(given.directory / "cluster") as bed,
        cluster_bed.slipway(bed, given.directory / "slipway") as tenant,
    ):
        by_hand = functools.partial(_start_by_hand, cluster_bed.bare_namespace(bed))
        restart.compare("cluster", tenant.client, tenant.job, by_hand, 2 if given.quick else 8)


if __name__ == "__main__":
    main()

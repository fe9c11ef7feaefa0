"""What one pod of a wide job does before its command, measured in a copy of that pod.

The copy has been told that all peers have started. Of the peers, only those exist whose names the
launcher looks up: in a wide group, the first of each role.
"""

import copy
import statistics
import sys
from typing import Any

from comparison import cluster_bed, stamps
from support.cluster import BUSYBOX, Cluster
from support.waiting import wait_until

# The job's command must be this.
COMMAND = stamps.command("running")

# As in names.h and launcher.h of services/submitter/backends/kubernetes/render.
_ALL_STARTED = {"slipway.io/peer-ended": "none, and all have started"}
_MAX_NARROW_GROUP = 32

_INDEX = "batch.kubernetes.io/job-completion-index"
# The first runs wait for the names to appear in DNS.
_DISCARDED = 5

Pod = dict[str, Any]


def _index(pod: Pod) -> int:
    return int(pod["metadata"]["annotations"][_INDEX])


def _stand_in(peer: Pod) -> Pod:
    names = {field: peer["spec"][field] for field in ("hostname", "subdomain")}
    container = {"name": "main", "image": BUSYBOX, "command": ["sleep", "3600"]}
    return {
        "metadata": {"name": names["hostname"], "labels": {"peer": "true"}},
        "spec": {**names, "terminationGracePeriodSeconds": 0, "containers": [container]},
    }


def _repeating(pod: Pod, runs: int) -> Pod:
    """A copy that runs the launcher and the command again and again, each after a stamp."""
    spec = copy.deepcopy(pod["spec"])
    del spec["nodeSelector"]
    loop = f'for run in `seq {runs}`; do {stamps.command("launched")}; "$@" || exit; done'
    [container] = spec["containers"]
    container["command"] = ["/bin/sh", "-c", loop, "loop", *container["command"]]
    metadata = pod["metadata"]
    annotations = metadata["annotations"] | _ALL_STARTED
    return {
        "metadata": {"name": "copy", "labels": metadata["labels"], "annotations": annotations},
        "spec": spec,
    }


def mean_millis(bed: Cluster, pods: list[Pod], runs: int) -> float:
    """From the start of the launcher to that of the command, for the last of a job's `pods`."""
    kube = bed.new_namespace()
    last = max(pods, key=_index)
    service = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {"peer": "true"}}
    kube.create("services", {"metadata": {"name": last["spec"]["subdomain"]}, "spec": service})
    for pod in pods:
        if _index(pod) == 0 or len(pods) <= _MAX_NARROW_GROUP:
            kube.create("pods", _stand_in(pod))

    def phases() -> set[str]:
        return {pod["status"]["phase"] for pod in kube.list("pods")}

    wait_until(lambda: phases() == {"Running"}, "the peers to run")
    kube.create("pods", _repeating(last, _DISCARDED + runs))
    with cluster_bed.connect(bed) as connection:
        path = f"/api/v1/namespaces/{kube.namespace}/pods/copy"
        wait_until(lambda: connection.get(path)["status"]["phase"] != "Pending", "the copy to run")
        lines = connection.call("GET", f"{path}/log?follow=true").decode().splitlines()
    launched, running = stamps.find("launched", lines), stamps.find("running", lines)
    if len(running) != _DISCARDED + runs:
        sys.exit(
            f"the copy of a pod ran its command {len(running)} times, and logged: {lines[-5:]}"
        )
    seconds = [end - start for start, end in zip(launched, running, strict=True)]
    return statistics.mean(seconds[_DISCARDED:]) * 1000

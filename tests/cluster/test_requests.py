"""What the submitter asks of the API server."""

import re
import time

from support.tenant import Tenant
from support.waiting import wait_until


def open_watches(cluster):
    """As the API server counts them. Kubernetes' own watches of these are of all namespaces."""
    page = cluster.kubectl("get", "--raw", "/metrics")
    labels = r'resource="(?:pods|jobs|events|services)",scope="(?:namespace|resource)".*"WATCH"'
    counts = re.findall(rf"^apiserver_longrunning_requests.*{labels}.* (\d+)$", page, re.MULTILINE)
    return sum(map(int, counts))


def requests(server):
    samples = server.metrics().items()
    return sum(n for name, n in samples if name.startswith("slipway_kubernetes_requests_total"))


def test_watches_do_not_grow_with_jobs_and_nothing_polls(own_cluster, deploy):
    tenant = Tenant(own_cluster(with_controllers=False), "kubernetes", deploy)
    client = tenant.start()
    tenant.running()
    watches = open_watches(tenant.cluster)
    assert watches > 0

    nowhere = tenant.job(kubernetes={"nodeSelector": {"pool": "none"}})
    for experiment_id in [client.create(nowhere).id for _ in range(20)]:
        tenant.wait_for_message(experiment_id, "cannot be scheduled")

    assert open_watches(tenant.cluster) == watches
    server = tenant.deployment.server("submitter")

    def is_quiet():
        before = requests(server)
        time.sleep(6)
        return 0 < before == requests(server)

    wait_until(is_quiet, "six seconds with no request")

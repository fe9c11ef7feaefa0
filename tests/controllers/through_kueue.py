"""Jobs that the real Kueue admits. Only the stage `controllers` collects this file."""

import pytest

from support.api import pb
from support.history import reasons
from support.tenant import JOB_KINDS, ONCE, Tenant
from support.waiting import wait_until


class Queued(Tenant):
    """Its queue has a quota of three GPUs, of the eight that the cluster has."""

    def open(self, queue):
        name, kube = self.namespace, self.cluster.kube
        self.gpu = self.cluster.new_resource("gpu", 8)
        flavor = {"name": name, "resources": [{"name": self.gpu, "nominalQuota": 3}]}
        spec = {
            "namespaceSelector": {},
            "preemption": {"withinClusterQueue": "LowerPriority"},
            "resourceGroups": [{"coveredResources": [self.gpu], "flavors": [flavor]}],
        }
        self._add(kube, "ResourceFlavor", name)
        self._add(kube, "ClusterQueue", name, spec=spec)
        self._add(kube, "WorkloadPriorityClass", name, value=100)
        self._add(self.kube, "LocalQueue", queue, spec={"clusterQueue": name})
        wait_until(lambda: self.kube.get("localqueues", queue).get("status"), "the queue")
        return self.start(
            "--gang-timeout", "20s", "--allowed-priority-classes", name, "--stop-grace", "1s"
        )

    def pair(self):
        """Two replicas with a GPU each, in two roles where the backend can queue those."""
        task = {"resources": f"{self.gpu}=1"}
        return (
            {"Worker": task | {"replicas": 2}}
            if self.backend == "kubernetes"
            else {"Chief": task, "Worker": task}
        )

    @staticmethod
    def _add(kube, kind, name, **fields):
        plural = kind.lower() + ("es" if kind.endswith("s") else "s")
        head = {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name}}
        kube.create(plural, head | fields)


@pytest.fixture(params=["kubernetes", "kubeflow", "jobset"])
def tenant(request, cluster, deploy):
    return Queued(cluster, request.param, deploy)


@pytest.mark.parametrize("queue", ["research", "default"])
def test_a_group_is_admitted_whole_or_holds_nothing(tenant, queue):
    client = tenant.open(queue)
    # Kueue puts jobs in the queue `default` unasked.
    options = {
        "roles": tenant.pair(),
        "kubernetes": {} if queue == "default" else {"queueName": queue},
    }
    first = tenant.running(**options)

    second = client.create(tenant.job(**options)).id

    tenant.wait_for_message(second, f"from queue {queue}")
    wait_until(lambda: len(tenant.kube.list("workloads")) == 2, "one workload for each job")
    assert tenant.pods(second) == []
    tenant.release(first)
    for each in (first, second):
        assert reasons(client.wait(each, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert "undid an edit" not in tenant.deployment.server("submitter").log()
    assert tenant.objects(JOB_KINDS) == []


def test_a_job_that_kueue_preempts_for_a_higher_priority_retries_free(tenant):
    client = tenant.open("research")
    queue = {"queueName": "research"}
    low = tenant.running(ONCE, roles=tenant.pair(), kubernetes=queue, backoffLimit=0)
    urgent = queue | {"labels": {"kueue.x-k8s.io/priority-class": tenant.namespace}}

    client.run(tenant.job(roles=tenant.pair(), kubernetes=urgent))

    assert reasons(client.wait(low, pb.PHASE_SUCCEEDED)) == ["PREEMPTED", "UNSPECIFIED"]

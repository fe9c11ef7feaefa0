"""The queue on a cluster, with GPUs that nothing backs."""

import json

import pytest

from support.api import pb
from support.cluster import BUSYBOX, NODES
from support.history import reasons
from support.tenant import GATED, Tenant, names
from support.waiting import wait_until


def asking(tenant, gpu, replicas, each=1, cmd=GATED, **meta):
    roles = {"Worker": {"replicas": replicas, "resources": f"{gpu}={each}"}}
    return tenant.client.create(tenant.job(cmd, roles=roles, meta=meta)).id


def spread_gpus(cluster, each):
    """A new resource, with so much on each of the first nodes."""
    gpu = cluster.new_resource("gpu", each[0])
    for node, amount in zip(NODES[1:], each[1:], strict=False):
        cluster.set_resource(gpu, amount, node)
    return gpu


def admitted_after(client, later, earlier):
    """The seconds from the last end of `earlier` to the admission of `later`."""
    end = max(client.get(each).status.attempts[-1].end_time.ToNanoseconds() for each in earlier)
    return (client.get(later).status.attempts[-1].admit_time.ToNanoseconds() - end) / 1e9


def placeholders(tenant):
    return tenant.kube.list("pods", "slipway.io/placeholder")


def test_two_jobs_of_six_on_eight_gpus_run_in_turn_and_the_second_holds_nothing(kubernetes):
    gpu = spread_gpus(kubernetes.cluster, [4, 4])
    client = kubernetes.start()

    first, second = (asking(kubernetes, gpu, 6) for _ in range(2))

    kubernetes.wait_until_started(first)
    assert client.waits(second, "RESOURCES").free == f"{gpu}=2"
    assert not kubernetes.pods(second)
    kubernetes.release(first)
    kubernetes.wait_until_started(second)
    kubernetes.release(second)
    assert reasons(client.wait(second, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    assert admitted_after(client, second, [first]) >= 0


def test_a_job_of_eight_starts_once_those_before_it_have_ended(kubernetes):
    gpu = kubernetes.cluster.new_resource("gpu", 8)
    client = kubernetes.start()
    before = [asking(kubernetes, gpu, 1, each=2) for _ in range(2)]
    large = asking(kubernetes, gpu, 2, each=4, cmd="true")
    stream = []

    for each in before:
        stream.append(asking(kubernetes, gpu, 1, cmd="true"))
        client.waits(stream[-1], "BEHIND")
        kubernetes.wait_until_started(each)
        kubernetes.release(each)
        client.wait(each, pb.PHASE_SUCCEEDED)

    for each in stream:
        client.wait(each, pb.PHASE_SUCCEEDED)
        assert admitted_after(client, each, [large]) >= 0


def test_a_teams_idle_share_is_borrowed_and_taken_back(kubernetes, deploy):
    gpu = kubernetes.cluster.new_resource("gpu", 8)
    other = Tenant(kubernetes.cluster, kubernetes.backend, deploy)
    client = kubernetes.start("--allowed-namespaces", other.namespace, "--stop-grace", "2s")
    other.client, other.deployment = client, kubernetes.deployment
    for team in (kubernetes, other):
        client.set_queue(team.namespace, guaranteed=f"{gpu}=4")
    own, borrowing = (asking(kubernetes, gpu, 2, each=2) for _ in range(2))
    kubernetes.wait_until_started(borrowing)
    assert client.get(borrowing).status.borrowed

    owner = asking(other, gpu, 1, each=4, cmd="true")

    client.wait(owner, pb.PHASE_SUCCEEDED)
    kubernetes.wait_until_started(borrowing, attempt=2)
    assert client.get(borrowing).status.attempts[0].preempted_for == owner
    assert reasons(client.get(own)) == ["UNSPECIFIED"]


def test_others_pods_and_scattered_gpus_are_named_and_waited_out(kubernetes):
    gpu = spread_gpus(kubernetes.cluster, [4, 4])
    for node in NODES[:2]:
        container = {"name": "main", "image": BUSYBOX, "command": ["sleep", "3600"]}
        container["resources"] = {"limits": {gpu: "2"}}
        spec = {"nodeName": node, "containers": [container], "terminationGracePeriodSeconds": 0}
        kubernetes.kube.create("pods", {"metadata": {"name": f"service-{node}"}, "spec": spec})
    client = kubernetes.start()

    wide = asking(kubernetes, gpu, 1, each=4, cmd="true")

    [holder] = client.waits(wide, "SCATTERED").holders
    assert (holder.outside, holder.resources) == (True, f"{gpu}=4")
    client.wait(asking(kubernetes, gpu, 2, each=2, cmd="true"), pb.PHASE_SUCCEEDED)
    kubernetes.kube.delete("pods", f"service-{NODES[0]}")
    assert reasons(client.wait(wide, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    kubernetes.kube.delete("pods", f"service-{NODES[1]}")


def test_an_autoscaler_sees_what_is_queued_as_pods_that_hold_nothing(kubernetes):
    gpu = kubernetes.cluster.new_resource("gpu", 2)
    kubernetes.enforce("restricted")
    client = kubernetes.start()
    fitting = asking(kubernetes, gpu, 3, cmd="true")
    client.waits(fitting, "TOO_LARGE")

    def unschedulable():
        conditions = [pod["status"].get("conditions", []) for pod in placeholders(kubernetes)]
        return [each[0]["reason"] for each in conditions if each]

    wait_until(lambda: unschedulable() == ["Unschedulable"] * 3, "three placeholders")
    for pod in placeholders(kubernetes):
        assert pod["spec"]["containers"][0]["resources"]["requests"] == {gpu: "1"}
        assert "nodeName" not in pod["spec"]

    kubernetes.cluster.set_resource(gpu, 1, NODES[1])
    assert reasons(client.wait(fitting, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    kubernetes.wait_until_empty()
    asking(kubernetes, gpu, 4)
    wait_until(lambda: len(unschedulable()) == 4, "four placeholders")
    server = kubernetes.deployment.server("submitter")
    server.stop()
    assert names(placeholders(kubernetes)) == []
    server.start()


def test_a_job_that_waits_for_its_namespaces_quota_keeps_no_gpus_from_others(kubernetes, deploy):
    gpu = kubernetes.cluster.new_resource("gpu", 2)
    other = Tenant(kubernetes.cluster, kubernetes.backend, deploy)
    kubernetes.set_quota({"pods": "0"})
    client = other.client = kubernetes.start("--allowed-namespaces", other.namespace)
    stuck = asking(kubernetes, gpu, 1, each=2)

    client.wait(asking(other, gpu, 1, each=2, cmd="true"), pb.PHASE_SUCCEEDED, timeout=50)

    assert "exceeded quota" in client.get(stuck).status.message


@pytest.mark.parametrize("stated", [True, False])
def test_a_submitter_that_may_not_list_nodes_goes_by_the_admins_word(kubernetes, tmp_path, stated):
    gpu = kubernetes.cluster.new_resource("gpu", 8)
    config = json.loads(kubernetes.cluster.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": kubernetes.token_of_new_account("slipway")}
    (tmp_path / "config").write_text(json.dumps(config))
    flags = ["--capacity", f"{gpu}=3"] if stated else []
    client = kubernetes.start(*flags, kubeconfig=tmp_path / "config")

    first, second = (asking(kubernetes, gpu, 1, each=2) for _ in range(2))

    kubernetes.wait_until_started(first)
    if stated:
        assert client.waits(second, "RESOURCES").total == f"{gpu}=3"
    else:
        kubernetes.wait_until_started(second)
        assert "capacity is not known" in client.queues().targets[0].message

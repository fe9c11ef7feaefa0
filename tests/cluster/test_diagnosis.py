"""Every wait, and every failure to start, says why."""

import json
import sys

import pytest

from support.api import pb
from support.client import refused
from support.cluster import BUSYBOX, NODE
from support.history import reasons
from support.kubeflow import ABSENT, MODE
from support.tenant import Tenant
from support.waiting import wait_until

# Only that node has the registry on its loopback.
BESIDE_REGISTRY = {"nodeSelector": {"kubernetes.io/hostname": NODE}}


@pytest.fixture
def registry(cluster, tmp_path):
    """The address of a registry whose image CODE gets that HTTP status."""
    port = tmp_path / "port"
    cluster.start_on_node("registry", sys.executable, "-m", "support.registry", port)
    return "localhost:" + wait_until(lambda: port.exists() and port.read_text(), "the registry")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"roles": {"Worker": {"resources": "cpu=4000"}}}, "Insufficient cpu"),
        ({"kubernetes": {"nodeSelector": {"pool": "none"}}}, "didn't match Pod's node affinity"),
    ],
    ids=["resources", "node selector"],
)
def test_an_unschedulable_job_waits_in_the_schedulers_words(tenant, options, words):
    client = tenant.start()
    created = client.create(tenant.job(**options))

    waiting = tenant.wait_for_message(created.id, words)

    assert waiting.status.phase == pb.PHASE_PENDING
    assert "0/3 nodes are available" in waiting.status.message
    client.cancel(created.id)
    client.wait(created.id, pb.PHASE_CANCELLED)
    tenant.wait_until_empty()


@pytest.mark.parametrize("hard", ["pods", "services"])
def test_a_job_over_quota_waits_and_runs_once_there_is_room(tenant, hard):
    tenant.set_quota({hard: "0"})
    client = tenant.start()
    created = client.create(tenant.job(roles={"Worker": 2}))

    waiting = tenant.wait_for_message(created.id, "exceeded quota: budget")

    assert waiting.status.phase == pb.PHASE_PENDING
    tenant.kube.delete("resourcequotas", "budget")
    *before, last = reasons(client.wait(created.id, pb.PHASE_SUCCEEDED))
    assert last == "UNSPECIFIED"
    # The operator makes pods before their Services, so such a group gives its pods back.
    gives_back = (tenant.backend, hard) == ("kubeflow", "services")
    assert set(before) == ({"REQUEUED"} if gives_back else set())


@pytest.mark.parametrize("policy", ["Always", "Never"])
def test_an_image_that_does_not_exist_fails_at_once(tenant, registry, policy):
    client = tenant.start()
    image = f"{registry}/404:1"

    spec = tenant.job(image=image, kubernetes={"imagePullPolicy": policy, **BESIDE_REGISTRY})
    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["IMAGE_UNAVAILABLE"]
    assert image in failed.status.message
    tenant.wait_until_empty()


def test_a_passing_fault_of_the_registry_is_waited_out(kubernetes, registry):
    client = kubernetes.start()
    image = f"{registry}/503:1"
    created = client.create(kubernetes.job(image=image, kubernetes=BESIDE_REGISTRY))

    waiting = kubernetes.wait_for_message(created.id, "503 Service Unavailable")

    assert waiting.status.phase == pb.PHASE_PENDING
    kubernetes.cluster.run("exec", "ctr", "--namespace=k8s.io", "images", "tag", BUSYBOX, image)
    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


def test_a_missing_secret_is_named_and_waited_for(kubernetes):
    client = kubernetes.start()
    options = {"secretEnvVars": {"KEY": {"name": "tracking", "key": "key"}}}
    created = client.create(kubernetes.job(kubernetes=options))

    waiting = kubernetes.wait_for_message(created.id, 'secret "tracking" not found')

    assert waiting.status.phase == pb.PHASE_PENDING


def test_a_pod_that_the_kubelet_evicts_for_its_own_excess_spends_the_budget(kubernetes):
    main = {"name": "main", "resources": {"limits": {"ephemeral-storage": "4Mi"}}}
    client = kubernetes.start("--pod-patch", json.dumps({"spec": {"containers": [main]}}))
    cmd = "head -c 9000000 /dev/zero > /tmp/big; sleep 3600"

    failed = client.run(kubernetes.job(cmd, backoffLimit=0), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["EXIT_CODE"]
    assert "Evicted" in failed.status.message
    assert "ephemeral" in failed.status.message


def test_pods_that_the_cluster_forbids_are_a_rejection(tenant):
    tenant.enforce("baseline")
    client = tenant.start("--pod-patch", "spec: {hostIPC: true}")

    with refused("INVALID_ARGUMENT") as refusal:
        client.create(tenant.job(), validate_only=True)
    assert "violates PodSecurity" in refusal.value.details()
    failed = client.run(tenant.job(), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["REJECTED"]
    assert "violates PodSecurity" in failed.status.message
    tenant.wait_until_empty()


def test_a_namespace_that_does_not_exist_is_a_rejection(tenant):
    tenant.namespace = "no-such-namespace"
    client = tenant.start()

    failed = client.run(tenant.job(), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["REJECTED"]
    assert "no-such-namespace" in failed.status.message


@pytest.mark.stand_in
def test_with_no_operator_a_job_waits_and_says_so(cluster, deploy):
    tenant = Tenant(cluster, "kubeflow", deploy, labels={MODE: ABSENT})
    client = tenant.start()
    created = client.create(tenant.job())

    waiting = tenant.wait_for_message(created.id, "operator")

    assert waiting.status.phase == pb.PHASE_PENDING
    [job] = wait_until(lambda: tenant.kube.list("tfjobs"), "the TFJob")
    assert "status" not in job
    cluster.kube.patch("namespaces", tenant.namespace, {"metadata": {"labels": {MODE: None}}})
    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


@pytest.mark.stand_in
def test_missing_crds_are_named_and_noticed_once_installed(own_cluster, deploy):
    tenant = Tenant(own_cluster(with_controllers=False), "kubeflow", deploy)
    client = tenant.start()

    with refused("INVALID_ARGUMENT") as refusal:
        client.create(tenant.job(), validate_only=True)
    assert "CRD" in refusal.value.details()
    failed = client.run(tenant.job(), expect=pb.PHASE_FAILED)
    assert reasons(failed) == ["REJECTED"]
    assert "CRD" in failed.status.message

    tenant.cluster.add_controllers()
    client.run(tenant.job())

"""Jobs run under the rules of a namespace, and a dry run says what a real one would."""

import json

import pytest

from support.api import pb
from support.archives import archive
from support.client import refused
from support.cluster import BUSYBOX
from support.history import reasons
from support.kube import ApiError
from support.waiting import wait_until

PYTORCH = {"framework": "PyTorch", "roles": {"Master": 1, "Worker": 1}, "backoffLimit": 0}


def warnings_of(client, spec):
    return " ".join(each.description for each in client.create(spec, validate_only=True).warnings)


def limit_range(tenant, **limits):
    spec = {"limits": [{"type": "Container", **limits}]}
    tenant.kube.create("limitranges", {"metadata": {"name": "limits"}, "spec": spec})


def test_a_request_above_a_limit_ranges_default_becomes_the_limit(tenant):
    limit_range(tenant, default={"cpu": "100m"}, max={"cpu": "1"})
    client = tenant.start()

    experiment_id = tenant.running(roles={"Worker": {"resources": "cpu=200m"}})

    [pod] = tenant.pods(experiment_id)
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "200m"}
    too_much = tenant.job(roles={"Worker": {"resources": "cpu=1500m"}})
    with refused("INVALID_ARGUMENT") as refusal:
        client.create(too_much, validate_only=True)
    assert "maximum cpu usage" in refusal.value.details()
    assert "maximum cpu usage" in client.run(too_much, expect=pb.PHASE_FAILED).status.message


def test_a_job_runs_under_a_quota_on_limits(tenant):
    tenant.set_quota({"limits.cpu": "8", "limits.memory": "16Gi", "requests.memory": "8Gi"})
    client = tenant.start()
    spec = tenant.job(**PYTORCH)

    assert "demands a limit on cpu" in warnings_of(client, spec)
    assert reasons(client.run(spec)) == ["UNSPECIFIED"]


def test_a_group_that_can_never_fit_its_quota_holds_nothing(tenant):
    gpu = tenant.cluster.new_resource("gpu", 8)
    tenant.set_quota({f"requests.{gpu}": "2"})
    client = tenant.start()
    spec = tenant.job(roles={"Worker": {"replicas": 3, "resources": f"{gpu}=1"}})

    assert "unless the quota is raised" in warnings_of(client, spec)
    created = client.create(spec)

    tenant.wait_for_message(created.id, "the whole group needs 3")
    assert tenant.objects() == []
    client.run(tenant.job(roles={"Worker": {"replicas": 2, "resources": f"{gpu}=1"}}))
    tenant.kube.patch("resourcequotas", "budget", {"spec": {"hard": {f"requests.{gpu}": "3"}}})
    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


def test_a_job_with_code_runs_under_pod_security_restricted(tenant, tmp_path):
    name, root = tenant.namespace, tmp_path / "claim"
    root.mkdir()
    root.chmod(0o777)
    room = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}
    volume = room | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": str(root)}}
    tenant.cluster.kube.create("persistentvolumes", {"metadata": {"name": name}, "spec": volume})
    claim = room | {"volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}
    tenant.kube.create("persistentvolumeclaims", {"metadata": {"name": "ml"}, "spec": claim})
    tenant.enforce("restricted")
    storage = {"name": "shared", "pvc": "ml", "localPath": str(root)}
    client = tenant.start("--storages", json.dumps(storage), "--git-image", BUSYBOX)
    code = {"snapshot": client.upload(archive({"train.sh": "id -u | tee by-$RANK"})).id}
    spec = tenant.job("sh train.sh", **PYTORCH) | {"code": code}

    assert "as user 1000" in warnings_of(client, spec)
    done = client.run(spec)

    assert client.logs(done.id) == ["1000", "1000"]
    assert client.download(done.id, "by-1") == b"1000\n"


def test_a_patch_of_the_code_container_leaves_other_jobs_alone(kubernetes):
    fetcher = {"name": "slipway-code", "securityContext": {"runAsUser": 7}}
    client = kubernetes.start("--pod-patch", json.dumps({"spec": {"initContainers": [fetcher]}}))

    assert reasons(client.run(kubernetes.job())) == ["UNSPECIFIED"]


def test_a_pod_that_an_admission_policy_denies_is_a_rejection(tenant):
    name, cluster = tenant.namespace, tenant.cluster.kube
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE"],
        "resources": ["pods"],
    }
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": "not on Fridays"}],
    }
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}
    binding = {"policyName": name, "validationActions": ["Deny"], "matchResources": here}
    cluster.create("validatingadmissionpolicies", {"metadata": {"name": name}, "spec": policy})
    cluster.create(
        "validatingadmissionpolicybindings", {"metadata": {"name": name}, "spec": binding}
    )

    def in_force():
        pod = {"metadata": {"name": "a"}, "spec": {"containers": [{"name": "a", "image": BUSYBOX}]}}
        try:
            tenant.kube.create("pods", pod, dryRun="All")
        except ApiError as error:
            return "Fridays" in error.message
        return False

    wait_until(in_force, "the policy")
    client = tenant.start()

    with refused("INVALID_ARGUMENT") as refusal:
        client.create(tenant.job(), validate_only=True)
    failed = client.run(tenant.job(), expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["REJECTED"]
    assert "not on Fridays" in refusal.value.details()
    assert "not on Fridays" in failed.status.message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"priorityClassName": "system-cluster-critical"}, "--allowed-priority-classes"),
        ({"labels": {"kueue.x-k8s.io/priority-class": "urgent"}}, "--allowed-priority-classes"),
        ({"volumes": [{"name": "a", "hostPath": {"path": "/"}}]}, "--allowed-volumes"),
        (
            {"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "ml"}}]},
            "other users' files",
        ),
    ],
)
def test_a_tenant_gets_only_what_the_admin_allows(kubernetes, options, words):
    storage = json.dumps({"name": "shared", "pvc": "ml"})
    client = kubernetes.start("--storages", storage, "--allowed-volumes", "persistentVolumeClaim")

    with refused("INVALID_ARGUMENT") as refusal:
        client.create(kubernetes.job(roles={"Worker": {"kubernetes": {}}}, kubernetes=options))

    assert words in refusal.value.details()

"""What the spec and the admin put into pods, and how to find those pods."""

import json
import secrets

import pytest
import yaml

from support.api import pb
from support.cluster import BUSYBOX, NODE
from support.history import reasons
from support.tenant import GATED, JOB_KINDS, ONCE
from support.waiting import wait_until


def new_priority_class(cluster, value):
    name = f"test-{secrets.token_hex(4)}"
    cluster.kube.create("priorityclasses", {"metadata": {"name": name}, "value": value})
    return name


def test_the_cluster_fields_of_a_spec_reach_real_pods(tenant):
    secret = {"metadata": {"name": "tracking"}, "stringData": {"key": "hunter2"}}
    tenant.kube.create("secrets", secret)
    toleration = {"key": "spot", "operator": "Exists", "effect": "NoSchedule"}
    options = {
        "nodeSelector": {"kubernetes.io/hostname": NODE},
        "tolerations": [toleration],
        # Not above the default, so that it takes nothing from other tests' pods.
        "priorityClassName": new_priority_class(tenant.cluster, 0),
        "imagePullSecrets": ["registry"],
        "imagePullPolicy": "Never",
        "secretEnvVars": {"API_KEY": {"name": "tracking", "key": "key"}},
        "labels": {"team": "vision", "tier": "any"},
        "annotations": {"example.com/note": "a $(b) c"},
    }
    gpu = tenant.cluster.new_resource("gpu", 2)
    worker = {
        "resources": f"cpu=10m,memory=64Mi,{gpu}=2",
        "kubernetes": {"labels": {"tier": "worker"}, "shmSize": "16Mi"},
    }
    cmd = f"""
        echo "key has ${{#API_KEY}} letters"
        df -k /dev/shm | awk 'NR == 2 {{ print $1, $2 }}'
        {GATED}
    """
    client = tenant.start(
        "--memory-limit-factor", "2", "--allowed-priority-classes", options["priorityClassName"]
    )

    experiment_id = tenant.running(cmd, roles={"Chief": 1, "Worker": worker}, kubernetes=options)

    for role, tier in [("chief", "any"), ("worker", "worker")]:
        [pod] = tenant.pods(experiment_id, role=role)
        assert {"team": "vision", "tier": tier}.items() <= pod["metadata"]["labels"].items()
        assert options["annotations"].items() <= pod["metadata"]["annotations"].items()
        assert pod["spec"]["nodeSelector"] == options["nodeSelector"]
        assert toleration in pod["spec"]["tolerations"]
        assert pod["spec"]["priorityClassName"] == options["priorityClassName"]
        assert pod["spec"]["imagePullSecrets"] == [{"name": "registry"}]
        assert pod["spec"]["containers"][0]["imagePullPolicy"] == "Never"
        assert "hunter2" not in json.dumps(pod)
    assert pod["spec"]["containers"][0]["resources"] == {
        "requests": {"cpu": "10m", "memory": "64Mi", gpu: "2"},
        "limits": {"memory": "128Mi", gpu: "2"},
    }
    assert client.logs(experiment_id, role="Worker")[:2] == ["key has 7 letters", "tmpfs 16384"]
    # A runtime's own /dev/shm has 64 MiB.
    filesystem, kibibytes = client.logs(experiment_id, role="Chief")[1].split()
    assert filesystem == "tmpfs" and int(kibibytes) > 64 * 1024


def test_the_admins_patch_reaches_every_pod(tenant, tmp_path):
    (tmp_path / "dataset").write_text("digits\n")
    (tmp_path / "dataset").chmod(0o644)
    on_linux = {"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}
    required = {"nodeSelectorTerms": [{"matchExpressions": [on_linux]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}
    main = {"name": "main", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    patch = {
        "metadata": {"labels": {"cost-centre": "42"}},
        "spec": {
            "affinity": affinity,
            "securityContext": {"runAsUser": 1234},
            "volumes": [{"name": "data", "hostPath": {"path": str(tmp_path / "dataset")}}],
            "containers": [main],
        },
    }
    client = tenant.start("--pod-patch", yaml.safe_dump(patch))

    experiment_id = tenant.running(f"id -u; cat /data; {GATED}", roles={"Chief": 1, "Worker": 1})

    for role in ("chief", "worker"):
        assert client.logs(experiment_id, role=role) == ["1234", "digits", "started"]
        [pod] = tenant.pods(experiment_id, role=role)
        assert pod["metadata"]["labels"]["cost-centre"] == "42"
        assert pod["spec"]["affinity"] == affinity


def test_a_sidecar_that_never_exits_does_not_keep_a_job_alive(tenant):
    sidecar = {"name": "agent", "image": BUSYBOX, "command": ["sleep", "3600"]}
    patch = {"spec": {"containers": [sidecar]}}
    client = tenant.start("--pod-patch", yaml.safe_dump(patch), "--stop-grace", "1s")

    done = client.run(tenant.job("echo mine"))

    assert client.logs(done.id) == ["mine"]
    assert not tenant.objects(["pods"])


def test_kubectl_finds_a_replicas_log_by_our_labels(tenant):
    client = tenant.start()
    cmd = f'echo "I am $SLIPWAY_ROLE $SLIPWAY_INDEX"; {GATED}'
    experiment_id = tenant.running(cmd, roles={"Chief": 1, "Worker": 2})

    for replica in client.get(experiment_id).status.attempts[0].replicas:
        role, index = replica.role.lower(), replica.index
        labels = {"experiment": experiment_id, "attempt": 1, "role": role, "index": index}
        selector = ",".join(f"slipway.io/{key}={value}" for key, value in labels.items())
        [pod] = wait_until(lambda s=selector: tenant.kube.list("pods", s), selector)

        assert tenant.kubectl("logs", "-l", selector) == f"I am {role} {index}\nstarted\n"
        assert (replica.pod, replica.node) == (pod["metadata"]["name"], pod["spec"]["nodeName"])


def test_names_fit_whatever_the_experiment_and_its_roles_are_called(kubernetes):
    client = kubernetes.start()
    roles = {"Data-Loader": 1, "a" * 20: 1}
    spec = kubernetes.job(framework="Generic", roles=roles, meta={"name": "9 Übung_" + "x" * 200})

    client.run(spec)


def test_a_job_of_higher_priority_preempts_another_free_of_charge(tenant):
    roles = {"Worker": {"resources": f"{tenant.cluster.new_resource('gpu', 1)}=1"}}
    low = {"priorityClassName": new_priority_class(tenant.cluster, -1)}
    client = tenant.start(
        "--allowed-priority-classes", f"{tenant.namespace}/{low['priorityClassName']}"
    )
    victim = tenant.running(ONCE, roles=roles, kubernetes=low, backoffLimit=0)

    client.run(tenant.job(roles=roles))

    done = client.wait(victim, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert "preempt" in done.status.attempts[0].message


@pytest.mark.stand_in
def test_a_queued_job_waits_until_it_is_admitted(tenant):
    client = tenant.start()
    created = client.create(tenant.job(kubernetes={"queueName": "research"}))

    assert tenant.wait_for_message(created.id, "research").status.phase == pb.PHASE_PENDING
    [(plural, name)] = [each.split("/") for each in tenant.objects(JOB_KINDS)]
    labels = tenant.kube.get(plural, name)["metadata"]["labels"]
    assert labels["kueue.x-k8s.io/queue-name"] == "research"
    assert not tenant.pods(created.id)

    # What Kueue does.
    resumed = {"suspend": False} if plural == "jobs" else {"runPolicy": {"suspend": False}}
    tenant.kube.patch(plural, name, {"spec": resumed})
    client.wait(created.id, pb.PHASE_SUCCEEDED)


def test_a_secret_stands_in_no_pod_and_goes_with_the_attempt(tenant):
    client = tenant.start()
    client.secret("Create", namespace=tenant.namespace, name="hub", value="hunter2")
    spec = tenant.job('echo "${#TOKEN}"; sleep 3600')
    spec["meta"]["secrets"] = {"TOKEN": "hub"}

    created = client.create(spec)

    assert client.wait_for_log(created.id, "7") == ["7"]
    assert "hunter2" not in str(tenant.pods(created.id))
    assert len(tenant.kube.list("secrets")) == 1
    client.wait(client.cancel(created.id).id)
    wait_until(lambda: not tenant.kube.list("secrets"), "the Secret to go")

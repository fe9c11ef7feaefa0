"""What happens to a node is never charged to the user."""

import re

import pytest
import yaml

from support.api import pb
from support.cluster import HOST_IMAGE, NODES, host_files
from support.cluster_fixtures import CLUSTER_BACKENDS
from support.history import reasons
from support.paths import ROOT
from support.tenant import GATED, ONCE, Tenant
from support.waiting import wait_until

# One replica on each node, while there are three.
SPREAD = {
    "affinity": {
        "podAntiAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {
                    "weight": 100,
                    "podAffinityTerm": {
                        "labelSelector": {},
                        "topologyKey": "kubernetes.io/hostname",
                    },
                }
            ]
        }
    }
}
VICTIM = NODES[2]


def on(node):
    return {"kubernetes": {"nodeSelector": {"kubernetes.io/hostname": node}}}


def assert_free_retry(experiment, *words):
    assert reasons(experiment) == ["PREEMPTED", "UNSPECIFIED"]
    for word in words:
        assert word in experiment.status.attempts[0].message


@pytest.mark.xdist_group("nodes")
def test_a_node_that_is_rebooted_drained_or_cut_off_costs_nothing(own_cluster, deploy):
    cluster = own_cluster(with_controllers=True, nodes=3, node_patience=20)
    tenants = [Tenant(cluster, backend, deploy) for backend in CLUSTER_BACKENDS]
    for tenant in tenants:
        tenant.start("--stop-grace", "2s")
    # The Chief dies of its peer's loss as soon as it is released.
    chief = {"cmd": f'[ "$SLIPWAY_ATTEMPT" = 2 ] || {{ {GATED}; exit 1; }}', **on(NODES[0])}
    roles = {"Chief": chief, "Worker": on(VICTIM)}

    def strike(fault, mend, words, away=False):
        jobs = {each: each.running(ONCE, roles=roles, backoffLimit=0) for each in tenants}
        servers = [each.deployment.server("submitter") for each in tenants] if away else []
        for server in servers:
            server.kill()
        fault()
        for tenant, experiment_id in jobs.items():
            tenant.release(experiment_id)
            if away:
                tenant.wait_for_pods(experiment_id, "Failed", 2)
        for server in servers:
            server.start()
        for tenant, experiment_id in jobs.items():
            tenant.client.wait_for(experiment_id, lambda status: status.attempts[0].reason)
        mend()
        for tenant, experiment_id in jobs.items():
            assert_free_retry(tenant.client.wait(experiment_id, pb.PHASE_SUCCEEDED), VICTIM, words)

    strike(lambda: cluster.run("reboot", VICTIM), lambda: None, "restarted", away=True)
    strike(
        lambda: cluster.kubectl("drain", "--delete-emptydir-data", VICTIM),
        lambda: cluster.kubectl("uncordon", VICTIM),
        "Eviction",
    )
    strike(
        lambda: cluster.run("cut-off", VICTIM),
        lambda: cluster.run("reconnect", VICTIM),
        "does not answer",
    )


@pytest.mark.xdist_group("training")
def test_the_pytorch_example_resumes_on_two_nodes_when_the_third_is_cut_off(
    own_cluster, deploy, tmp_path
):
    cluster = own_cluster(with_controllers=False, nodes=3, node_patience=20)
    tenant = Tenant(cluster, "kubernetes", deploy)
    folder = ROOT / "examples/pytorch-digits"
    volumes, mounts = host_files(folder)
    main = {"name": "main", "volumeMounts": mounts, "workingDir": str(folder)}
    patch = yaml.safe_dump({"spec": {"volumes": volumes, "containers": [main]}})
    client = tenant.start(
        "--pod-patch", patch, "--storage-root", tmp_path / "storage", "--stop-grace", "2s"
    )
    spec = yaml.safe_load((folder / "experiment.yaml").read_text())
    # The first attempt cannot finish before the cut.
    cmd = "steps=1000000; [ $SLIPWAY_ATTEMPT = 1 ] || steps=$(($(cat /job/at) + 600))"
    cmd += "; exec python3 train.py --steps $steps"
    spec["meta"] |= {
        "namespace": tenant.namespace,
        "cmd": cmd,
    }
    spec |= {
        "environment": {"image": HOST_IMAGE},
        "kubernetes": SPREAD,
        "storage": {},
        "runPolicy": {"backoffLimit": 0},
    }
    created = client.create(spec)
    job_directory = tmp_path / "storage/users/admin/jobs" / created.id

    def steps():
        return re.findall(
            r'slipway-metrics {"step": (\d+)', "\n".join(client.logs(created.id, attempt=1))
        )

    client.wait(created.id, pb.PHASE_RUNNING)
    wait_until(lambda: steps() and int(steps()[-1]) > 100, "a checkpoint", timeout=400)
    cluster.run("cut-off", VICTIM)
    (job_directory / "at").write_text(steps()[-1])

    done = client.wait(created.id, pb.PHASE_SUCCEEDED, timeout=600)
    assert_free_retry(done, VICTIM)
    first, second = ({each.node for each in attempt.replicas} for attempt in done.status.attempts)
    assert (first, second) == (set(NODES), set(NODES) - {VICTIM})
    log = "\n".join(client.logs(created.id, attempt=2))
    assert int(re.search(r"resumed from step (\d+)", log)[1]) >= 100
    assert float(re.search(r"test accuracy: ([\d.]+)", log)[1]) > 0.9
    # Once it is back, the node ends what it still ran.
    cluster.run("reconnect", VICTIM)
    tenant.wait_until_empty()


def test_a_node_on_which_a_job_keeps_failing_is_avoided(tenant):
    # It draws the job, as a node does that has its image.
    liking = {
        "weight": 20,
        "preference": {
            "matchFields": [{"key": "metadata.name", "operator": "In", "values": [VICTIM]}]
        },
    }
    options = {
        "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [liking]}}
    }
    node = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
    client = tenant.start(
        "--pod-patch", yaml.safe_dump({"spec": {"containers": [{"name": "main", "env": [node]}]}})
    )

    spec = tenant.job(f"[ $NODE != {VICTIM} ]", kubernetes=options, backoffLimit=2)
    created = client.create(spec)

    # One wait for each attempt, since a busy cluster can take most of a minute over one.
    for count in (2, 3):
        client.wait_for(created.id, lambda status, count=count: len(status.attempts) >= count)
    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["EXIT_CODE", "EXIT_CODE", "UNSPECIFIED"]


def test_a_pod_that_vanished_unseen_outranks_the_peer_that_died_of_it_but_no_success(tenant):
    client = tenant.start()
    dies = f'[ "$SLIPWAY_ATTEMPT" = 2 ] || {{ {GATED}; exit 1; }}'
    harmed = tenant.running(dies, roles={"Worker": 2}, backoffLimit=0)
    unharmed = tenant.running(roles={"Worker": 1, "Ps": {"cmd": ONCE}}, backoffLimit=0)
    server = tenant.deployment.server("submitter")

    server.kill()
    tenant.release(unharmed)
    tenant.wait_for_pods(unharmed, "Succeeded", 1)
    gone = [*tenant.pods(harmed, index=0), *tenant.pods(unharmed, role="ps")]
    for pod in gone:
        tenant.kubectl("delete", "pod", pod["metadata"]["name"], "--grace-period=1", "--wait=false")
    uids = {pod["metadata"]["uid"] for pod in gone}
    wait_until(
        lambda: not uids & {pod["metadata"]["uid"] for pod in tenant.kube.list("pods")},
        "the pods to go",
    )
    tenant.release(harmed)
    wait_until(
        lambda: tenant.pods(harmed, index=1)[0]["status"]["phase"] == "Failed", "the peer to fail"
    )
    server.start()

    assert_free_retry(client.wait(harmed, pb.PHASE_SUCCEEDED))
    assert reasons(client.wait(unharmed, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]

"""The replicas of a group start together, and find each other."""

import json
import time

import pytest

from support.api import pb
from support.cluster import POD_GROUPS
from support.history import reasons, replica_states
from support.kubeflow.status import holding, now
from support.tenant import GATED
from support.waiting import wait_until

# The queue would not let these groups hold a part of what they need.
UNQUEUED = ("--capacity", "unlimited")


def failure_is_counted(tenant):
    if tenant.backend != "kubeflow":
        return any(job["status"].get("failed") for job in tenant.kube.list("jobs"))
    return any("Failed" in holding(job.get("status", {})) for job in tenant.kube.list("tfjobs"))


def test_a_partly_scheduled_group_gives_its_gpus_back_and_queues_again(tenant):
    gpu = tenant.cluster.new_resource("gpu", 2)
    client = tenant.start(*UNQUEUED, "--gang-timeout", "3s")
    one = {"Worker": {"resources": f"{gpu}=1"}}
    both = {"Worker": {"replicas": 2, "resources": f"{gpu}=1"}}
    occupant = tenant.running(roles=one)

    group = client.create(tenant.job("echo ran", roles=both, backoffLimit=0))

    requeued = client.wait_for(group.id, lambda status: len(status.attempts) > 1)
    assert reasons(requeued)[0] == "REQUEUED"
    assert f"Insufficient {gpu}" in requeued.status.attempts[0].message
    assert not tenant.pods(group.id, attempt=1)
    # Its one scheduled replica never ran the command alone.
    assert "ran" not in client.logs(group.id, attempt=1)
    # What it gave back is free for another job.
    client.run(tenant.job(roles=one))

    tenant.release(occupant)
    done = client.wait(group.id, pb.PHASE_SUCCEEDED)
    assert set(reasons(done)[:-1]) == {"REQUEUED"}
    assert client.logs(group.id) == ["ran", "ran"]


def test_two_groups_that_each_hold_half_of_the_gpus_both_finish(kubernetes):
    # Each group's chief takes one of two GPUs. Its worker needs the other, and also a licence,
    # of which there is none until both chiefs have their GPU.
    cluster = kubernetes.cluster
    gpu, licence = cluster.new_resource("gpu", 2), cluster.new_resource("licence", 0)
    client = kubernetes.start(*UNQUEUED, "--gang-timeout", "8s")
    roles = {"Chief": {"resources": f"{gpu}=1"}, "Worker": {"resources": f"{gpu}=1,{licence}=1"}}
    groups = [client.create(kubernetes.job(roles=roles, backoffLimit=0)).id for _ in range(2)]
    for each in groups:
        kubernetes.wait_for_message(each, f"Insufficient {gpu}")

    cluster.set_resource(licence, 2)

    done = [client.wait(each, pb.PHASE_SUCCEEDED) for each in groups]
    assert {reason for each in done for reason in reasons(each)} == {"REQUEUED", "UNSPECIFIED"}


def test_a_group_that_holds_nothing_just_waits(kubernetes):
    gpu = kubernetes.cluster.new_resource("gpu", 0)
    client = kubernetes.start(*UNQUEUED, "--gang-timeout", "1s")
    roles = {"Worker": {"replicas": 2, "resources": f"{gpu}=1"}}

    failed = client.run(
        kubernetes.job(roles=roles, pendingTimeoutSeconds=6), expect=pb.PHASE_FAILED
    )

    assert reasons(failed) == ["PENDING_TIMEOUT"]


def test_every_peers_name_resolves_when_the_command_starts(tenant):
    client = tenant.start()
    cmd = f"""
        for host in $(echo "$SLIPWAY_HOSTS_CHIEF,$SLIPWAY_HOSTS_WORKER" | tr , ' '); do
            ping -c 1 -W 30 "${{host%:*}}" > /dev/null || exit 9
        done
        {GATED}
    """

    tenant.running(cmd, roles={"Chief": 1, "Worker": 2}, backoffLimit=0)

    assert [reasons(each) for each in client.list()] == [["UNSPECIFIED"]]


def test_a_failed_pod_does_not_cost_its_siblings_their_last_words(tenant):
    client = tenant.start()
    cmd = f"""
        trap 'echo last words; exit 2' TERM
        if [ "$SLIPWAY_INDEX" = 0 ]; then {GATED}; exit 1; fi
        echo started; sleep 3600 & wait
    """
    experiment_id = tenant.running(cmd, roles={"Worker": 2}, backoffLimit=0)
    server = tenant.deployment.server("submitter")

    # With nobody there to save their logs, the cluster must leave the siblings alone.
    server.kill()
    tenant.release(experiment_id)
    wait_until(lambda: failure_is_counted(tenant), "the controller to see the failure")
    [sibling] = tenant.pods(experiment_id, index=1)
    assert "deletionTimestamp" not in sibling["metadata"]
    server.start()

    failed = client.wait(experiment_id, pb.PHASE_FAILED)
    assert failed.status.attempts[0].cause.index == 0
    assert client.logs(experiment_id, index=0) == ["started", "finished"]
    assert "last words" in client.logs(experiment_id, index=1)
    tenant.wait_until_empty()


def test_a_replica_that_only_waits_for_an_unschedulable_peer_is_not_running(kubernetes):
    gpu = kubernetes.cluster.new_resource("gpu", 0)
    client = kubernetes.start()
    roles = {"Chief": 1, "Worker": {"resources": f"{gpu}=1"}}
    created = client.create(kubernetes.job("echo ran", roles=roles))

    def chief_waits(status):
        return any("its peers" in each.message for each in status.attempts[0].replicas)

    waiting = client.wait_for(created.id, chief_waits)

    assert set(replica_states(waiting.status.attempts[0]).values()) == {"WAITING"}
    kubernetes.cluster.set_resource(gpu, 1)
    done = client.wait(created.id, pb.PHASE_SUCCEEDED)
    times = [each.start_time for each in (done.status, *done.status.attempts[0].replicas)]
    assert min(each.ToNanoseconds() for each in times) >= done.create_time.ToNanoseconds()


def test_the_gang_timer_runs_on_through_restarts(kubernetes):
    gpu = kubernetes.cluster.new_resource("gpu", 1)
    client = kubernetes.start(*UNQUEUED, "--gang-timeout", "8s")
    created = client.create(
        kubernetes.job(roles={"Worker": {"replicas": 2, "resources": f"{gpu}=1"}})
    )

    def requeued():
        time.sleep(3)
        kubernetes.deployment.server("submitter").restart()
        return reasons(client.get(created.id))[0] == "REQUEUED"

    wait_until(requeued, "the group to give its GPU back")


def test_a_group_keeps_its_nodes_while_an_autoscaler_adds_one(kubernetes):
    gpu = kubernetes.cluster.new_resource("gpu", 0)
    client = kubernetes.start(*UNQUEUED, "--gang-timeout", "1s")
    created = client.create(
        kubernetes.job(roles={"Worker": {"replicas": 2, "resources": f"{gpu}=1"}})
    )
    kubernetes.wait_for_pods(created.id, "Pending", 2)

    def announce(reason):
        for pod in kubernetes.pods(created.id):
            about = {
                "kind": "Pod",
                "name": pod["metadata"]["name"],
                "namespace": kubernetes.namespace,
            }
            event = {
                "involvedObject": about,
                "reason": reason,
                "type": "Normal",
                "lastTimestamp": now(),
            }
            kubernetes.kube.create("events", {"metadata": {"generateName": "scale-"}, **event})

    announce("TriggeredScaleUp")
    kubernetes.cluster.set_resource(gpu, 1)
    kubernetes.wait_for_pods(created.id, "Running", 1)
    time.sleep(4)

    assert reasons(client.get(created.id)) == ["UNSPECIFIED"]
    announce("FailedScaleUp")
    client.wait_for(created.id, lambda status: status.attempts[0].reason == pb.REASON_REQUEUED)


def test_a_wide_group_starts_on_slipways_word(kubernetes):
    client = kubernetes.start()

    done = client.run(kubernetes.job("echo ran", roles={"Worker": 33}, backoffLimit=0))

    assert client.logs(done.id) == ["ran"] * 33


@pytest.mark.parametrize("scheduler", POD_GROUPS)
def test_with_a_gang_scheduler_a_group_has_a_pod_group_for_as_long_as_it_runs(tenant, scheduler):
    # The cluster has neither, so its own scheduler goes by the name.
    client = tenant.start("--gang-scheduler", scheduler, "--scheduler-name", "default-scheduler")
    roles = {"Chief": 1, "Worker": {"replicas": 2, "resources": "cpu=10m,memory=64Mi"}}

    def groups():
        kind = f"podgroups.{POD_GROUPS[scheduler][0]}"
        return json.loads(tenant.kubectl("get", kind, "--output=json"))["items"]

    experiment_id = tenant.running(roles=roles)

    [group] = groups()
    assert group["spec"] == {"minMember": 3, "minResources": {"cpu": "20m", "memory": "128Mi"}}
    where, key = {
        "volcano": ("annotations", "scheduling.k8s.io/group-name"),
        "coscheduling": ("labels", "scheduling.x-k8s.io/pod-group"),
    }[scheduler]
    assert [pod["metadata"][where][key] for pod in tenant.pods(experiment_id)] == [
        group["metadata"]["name"]
    ] * 3
    tenant.release(experiment_id)
    client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    assert groups() == []

"""What is particular to one JobSet for an attempt."""

from support.api import pb
from support.client import refused
from support.history import reasons, replica_states
from support.kubeflow.status import holding
from support.tenant import GATED, ONCE, names

ROLES = {"Chief": 1, "Worker": 2}
# The Chief fails once it is released.
CHIEF_FAILS = f'[ "$SLIPWAY_ROLE" = chief ] || {{ {ONCE}; }}; {GATED}; exit 3'


def test_the_roles_of_one_jobset_find_each_other(jobset):
    client = jobset.start()
    cmd = f"""
        for host in $(echo "$SLIPWAY_HOSTS_CHIEF,$SLIPWAY_HOSTS_WORKER" | tr , ' '); do
            ping -c 1 -W 30 "${{host%:*}}" > /dev/null || exit 9
        done
        {GATED}
    """

    experiment_id = jobset.running(cmd, roles=ROLES, backoffLimit=0)

    assert (
        names(jobset.kube.list("jobsets"))
        == names(jobset.kube.list("services"))
        == [f"{experiment_id}-1"]
    )
    jobset.release(experiment_id)
    assert reasons(client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]
    jobset.wait_until_empty()


def test_a_failed_role_costs_the_others_nothing_and_never_runs_again(jobset):
    client = jobset.start()
    experiment_id = jobset.running(CHIEF_FAILS, roles=ROLES, backoffLimit=0)
    server = jobset.deployment.server("submitter")

    server.kill()
    jobset.release(experiment_id)
    jobset.wait_for_pods(experiment_id, "Pending", 1)
    jobset.wait_for_pods(experiment_id, "Running", 2)
    assert "Failed" not in holding(jobset.kube.list("jobsets")[0]["status"])
    server.start()

    failed = client.wait(experiment_id, pb.PHASE_FAILED)
    assert reasons(failed) == ["EXIT_CODE"]
    assert replica_states(failed.status.attempts[0]) == {
        "Chief/0": "FAILED",
        "Worker/0": "STOPPED",
        "Worker/1": "STOPPED",
    }
    assert client.logs(experiment_id, role="Chief") == ["started", "finished"]
    jobset.wait_until_empty()


def test_a_deleted_pod_is_a_preemption(jobset):
    client = jobset.start()
    experiment_id = jobset.running(ONCE, roles=ROLES, backoffLimit=0)

    jobset.kube.delete("pods", names(jobset.pods(experiment_id, role="chief"))[0])

    assert reasons(client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["PREEMPTED", "UNSPECIFIED"]


def test_only_a_jobset_queues_several_roles_of_any_framework(jobset, kubernetes):
    queued = {"roles": ROLES, "kubernetes": {"queueName": "research"}, "framework": "Generic"}

    with refused("INVALID_ARGUMENT") as refusal:
        kubernetes.start().create(kubernetes.job(**queued))
    created = jobset.start().create(jobset.job(**queued))

    assert "--backend jobset" in refusal.value.details()
    jobset.wait_for_message(created.id, f"Kueue to admit JobSet {created.id}-1 from queue research")
    assert jobset.pods(created.id) == []

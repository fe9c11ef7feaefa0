"""What happens to a job when its pods, its objects, the submitter or the API server go away."""

import pytest

from support.api import pb
from support.client import phases, refused
from support.cluster_fixtures import CLUSTER_BACKENDS
from support.history import assert_attempts_take_turns, reasons
from support.tenant import GATED, JOB_KINDS, ONCE, Tenant
from support.waiting import wait_until


def delete(kube, pod):
    kube.delete("pods", pod)


def force_delete(kube, pod):
    kube.delete("pods", pod, gracePeriodSeconds=0)


def evict(kube, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    kube.create("pods", eviction, name=f"{pod}/eviction")


def pod_of(tenant, experiment_id, **labels):
    [pod] = tenant.pods(experiment_id, **labels)
    return pod["metadata"]["name"]


def assert_succeeded_once(client, experiment_id, replicas):
    done = client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["UNSPECIFIED"]
    assert phases(client.events(experiment_id)) == ["PENDING", "RUNNING", "SUCCEEDED"]
    for index in range(replicas):
        assert client.logs(experiment_id, index=index) == ["started", "finished"]


@pytest.mark.parametrize("remove", [delete, force_delete, evict])
def test_a_pod_that_is_taken_away_is_a_free_retry(tenant, remove):
    client = tenant.start()
    experiment_id = tenant.running(ONCE, roles={"Worker": 2}, backoffLimit=0)

    remove(tenant.kube, pod_of(tenant, experiment_id, index=1))

    done = client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert_attempts_take_turns(done)
    cause = done.status.attempts[0].cause
    assert (cause.role, cause.index) == ("Worker", 1)
    if remove is evict:
        assert "evict" in done.status.attempts[0].message.lower()
    for index in (0, 1):
        assert client.logs(experiment_id, attempt=1, index=index).count("started") == 1
    tenant.wait_until_empty()


def test_a_pod_that_was_replaced_while_the_submitter_was_down_ends_the_attempt(tenant):
    client = tenant.start(separate=True)
    experiment_id = tenant.running(ONCE, backoffLimit=0)
    submitter = tenant.deployment.server("submitter")
    [pod] = tenant.pods(experiment_id)

    submitter.kill()
    delete(tenant.kube, pod["metadata"]["name"])
    wait_until(
        lambda: (
            pod["metadata"]["uid"]
            not in [each["metadata"]["uid"] for each in tenant.pods(experiment_id)]
        ),
        "the pod to go",
    )
    submitter.start()

    assert reasons(client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["PREEMPTED", "UNSPECIFIED"]
    tenant.wait_until_empty()


def test_a_job_removed_with_kubectl_is_lost_and_can_still_be_deleted(tenant):
    client = tenant.start()
    experiment_id = tenant.running()

    tenant.kubectl("delete", *tenant.objects(JOB_KINDS))

    failed = client.wait(experiment_id, pb.PHASE_FAILED)
    assert failed.status.reason == pb.REASON_LOST
    assert reasons(failed) == ["LOST"]
    assert "started" in client.logs(experiment_id)
    tenant.wait_until_empty()
    client.delete(experiment_id)
    with refused("NOT_FOUND"):
        client.get(experiment_id)


def test_a_job_removed_while_the_submitter_was_down_is_not_made_again(tenant):
    client = tenant.start(separate=True)
    experiment_id = tenant.running()
    submitter = tenant.deployment.server("submitter")

    submitter.stop()
    tenant.kubectl("delete", "--cascade=foreground", *tenant.objects(JOB_KINDS))
    submitter.start()

    assert reasons(client.wait(experiment_id, pb.PHASE_FAILED)) == ["LOST"]
    assert client.logs(experiment_id).count("started") == 1
    tenant.wait_until_empty()


@pytest.mark.parametrize("ends_meanwhile", [False, True], ids=["runs on", "ends meanwhile"])
def test_the_outcome_arrives_once_after_the_submitter_is_killed(tenant, ends_meanwhile):
    client = tenant.start(separate=True)
    experiment_id = tenant.running(roles={"Worker": 2})
    submitter = tenant.deployment.server("submitter")

    submitter.kill()
    if ends_meanwhile:
        tenant.release(experiment_id)
        tenant.wait_for_pods(experiment_id, "Succeeded", count=2)
    submitter.start()
    tenant.release(experiment_id)

    assert_succeeded_once(client, experiment_id, replicas=2)
    tenant.wait_until_empty()


def test_the_outcomes_arrive_once_after_the_api_server_is_killed(own_cluster, deploy):
    cluster = own_cluster(with_controllers=True)
    tenants = [Tenant(cluster, backend, deploy) for backend in CLUSTER_BACKENDS]
    for each in tenants:
        each.start()
    ending = {each: each.running(roles={"Worker": 2}) for each in tenants}
    lasting = {each: each.running() for each in tenants}

    cluster.run("stop-api")
    late = {each: each.client.create(each.job(GATED)).id for each in tenants}
    for each in tenants:
        each.release(ending[each])
        waiting = each.wait_for_message(late[each], "API server")
        assert waiting.status.phase == pb.PHASE_PENDING
    cluster.run("start-api")

    for each in tenants:
        assert_succeeded_once(each.client, ending[each], replicas=2)
        each.wait_until_started(late[each])
        for experiment_id in (lasting[each], late[each]):
            each.release(experiment_id)
            assert_succeeded_once(each.client, experiment_id, replicas=1)
        each.wait_until_empty()

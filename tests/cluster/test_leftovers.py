"""Nothing stays in the cluster, and nothing is removed that may be someone's."""

import shutil

from support.api import pb
from support.cluster import BUSYBOX
from support.tenant import JOB_KINDS, names
from support.waiting import wait_until


def installation_of(tenant, experiment_id):
    return tenant.pods(experiment_id)[0]["metadata"]["labels"]["slipway.io/installation"]


def plant(tenant, name, installation):
    """A Job and a Service like those of an experiment that nobody knows."""
    labels = {"installation": installation, "experiment": name, "attempt": "1"}
    metadata = {"name": name, "labels": {f"slipway.io/{k}": v for k, v in labels.items()}}
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": BUSYBOX}]}
    job = {"suspend": True, "template": {"spec": pod}}
    owner = {"metadata": metadata, "spec": job}
    if tenant.backend == "jobset":
        replicated = [{"name": "a", "template": {"spec": job}}]
        spec = {
            "suspend": True,
            "network": {"enableDNSHostnames": False},
            "replicatedJobs": replicated,
        }
        owner |= {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": spec}
    plural = "jobsets" if tenant.backend == "jobset" else "jobs"
    tenant.kube.create(plural, owner)
    wait_until(lambda: any(name in each for each in tenant.objects(["jobs"])), "its Job")
    tenant.kube.create("services", {"metadata": metadata, "spec": {"clusterIP": "None"}})
    return {*(each for each in tenant.objects(JOB_KINDS) if name in each), f"services/{name}"}


def test_no_way_of_ending_leaves_anything(tenant):
    client = tenant.start()
    roles = {"Chief": 1, "Ps": 1}
    cancelled, deleted = (tenant.running(roles=roles) for _ in range(2))
    succeeded = client.create(tenant.job("echo done", roles=roles)).id
    failed = client.create(tenant.job("exit 1", backoffLimit=1)).id

    client.cancel(cancelled)
    client.delete(deleted)

    ends = {succeeded: pb.PHASE_SUCCEEDED, failed: pb.PHASE_FAILED, cancelled: pb.PHASE_CANCELLED}
    for experiment_id, phase in ends.items():
        client.wait(experiment_id, phase)
        assert not tenant.pods(experiment_id)
    tenant.wait_until_empty()
    assert client.logs(succeeded, role="Chief") == ["done"]


def test_our_orphans_are_collected_and_nothing_else(tenant):
    client = tenant.start()
    experiment_id = tenant.running()
    server = tenant.deployment.server("submitter")
    server.stop()
    plant(tenant, "exp-theirs", "another-installation")
    kept = set(tenant.objects())
    orphans = plant(tenant, "exp-orphan", installation_of(tenant, experiment_id))

    server.start()

    wait_until(lambda: not orphans & set(tenant.objects()), "the orphans to go")
    assert set(tenant.objects()) == kept
    tenant.release(experiment_id)
    assert len(client.wait(experiment_id, pb.PHASE_SUCCEEDED).status.attempts) == 1


def test_a_submitter_alone_collects_nothing(kubernetes):
    client = kubernetes.start(separate=True)
    experiment_id = kubernetes.running()
    submitter, experiment = map(kubernetes.deployment.server, ("submitter", "experiment"))
    experiment.stop()
    submitter.stop()
    orphans = plant(kubernetes, "exp-orphan", installation_of(kubernetes, experiment_id))

    # It sees a job to its end, so it has had time to collect if it were going to.
    submitter.start()
    kubernetes.release(experiment_id)
    wait_until(lambda: not kubernetes.pods(experiment_id), "the job to be finished")
    assert orphans <= set(kubernetes.objects())

    experiment.start()
    client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    kubernetes.wait_until_empty()


def test_nothing_is_collected_after_a_restore(kubernetes, tmp_path):
    client = kubernetes.start()
    server = kubernetes.deployment.server("experiment")
    store = kubernetes.deployment.data_dir / "experiment"
    server.stop()
    shutil.copytree(store, tmp_path / "backup")
    server.start()
    forgotten = kubernetes.running()
    pods = names(kubernetes.pods(forgotten))
    orphans = plant(kubernetes, "exp-orphan", installation_of(kubernetes, forgotten))

    server.stop()
    shutil.rmtree(store)
    shutil.copytree(tmp_path / "backup", store)
    # At the second start, the store has caught up with events of its own.
    for _ in range(2):
        server.start()
        client.run(kubernetes.job())
        assert server.metrics()["slipway_submitter_restore_detected"] == 1
        server.stop()

    assert orphans <= set(kubernetes.objects())
    assert names(kubernetes.pods(forgotten)) == pods
    kubernetes.wait_for_pods(forgotten, "Running", count=1)
    kubernetes.release(forgotten)

"""The stand-in keeps the operator's rules, so that passing against it means something.

The stage `controllers` holds the real operator to the same tests.
"""

import contextlib
import json

import pytest

from support.cluster import BUSYBOX
from support.kube import ApiError
from support.kubeflow import ABSENT, MODE, status
from support.kubeflow.kinds import KINDS
from support.tenant import names
from support.waiting import wait_until


def native_job(kind, commands, container=None, replicas=1, **spec):
    def replica(command):
        main = {
            "name": container or KINDS[kind].container,
            "image": BUSYBOX,
            "command": ["sh", "-c", command],
        }
        template = {"spec": {"containers": [main], "terminationGracePeriodSeconds": 1}}
        return {"replicas": replicas, "restartPolicy": "Never", "template": template}

    spec[KINDS[kind].replica_field] = {role: replica(each) for role, each in commands.items()}
    return {"apiVersion": "kubeflow.org/v1", "kind": kind, "metadata": {"name": "j"}, "spec": spec}


def finished(kube, plural):
    def look():
        found = kube.get(plural, "j").get("status", {})
        return status.is_finished(found) and found

    return wait_until(look, "the job to finish")


def variables(pod):
    return {each["name"]: each["value"] for each in pod["spec"]["containers"][0]["env"]}


@pytest.mark.stand_in
def test_its_watch_misses_no_job_when_other_resources_changed_last(cluster):
    kube = cluster.new_namespace({MODE: ABSENT})
    job = native_job("XGBoostJob", {"Master": "true"})
    kube.create("xgboostjobs", job)
    kube.create("configmaps", {"metadata": {"name": "newer"}})

    with contextlib.closing(kube.watch("xgboostjobs")) as watch:
        before = next(watch)
        kube.create("xgboostjobs", job | {"metadata": {"name": "k"}})

        assert names([before, next(watch)]) == ["j", "k"]


def test_the_webhook_refuses_what_the_operator_does(cluster):
    kube = cluster.new_namespace()
    for job, fault in [
        (native_job("TFJob", {"Chief": "", "Master": ""}), "Chief or Master"),
        (native_job("TFJob", {"Worker": ""}, container="main"), "name tensorflow"),
        (native_job("PyTorchJob", {"worker": ""}), "Unsupported value"),
        (native_job("PyTorchJob", {"Master": ""}, replicas=2), "must be 1"),
        (native_job("XGBoostJob", {"Worker": ""}), "must be present"),
    ]:
        with pytest.raises(ApiError, match=f"denied the request.*{fault}"):
            kube.create(KINDS[job["kind"]].plural, job)


def test_worker_zero_decides_a_tfjob_and_the_policy_cleans_running_pods(cluster):
    kube = cluster.new_namespace()
    commands = {"PS": "sleep 600", "Worker": "true"}
    kube.create("tfjobs", native_job("TFJob", commands, runPolicy={"cleanPodPolicy": "Running"}))

    assert status.holding(finished(kube, "tfjobs")) == {"Created", "Succeeded"}
    wait_until(lambda: names(kube.list("pods")) == ["j-worker-0"], "the PS to go")
    assert names(kube.list("services")) == ["j-worker-0"]
    config = json.loads(variables(kube.get("pods", "j-worker-0"))["TF_CONFIG"])
    assert config["cluster"]["ps"] == [f"j-ps-0.{kube.namespace}.svc:2222"]


def test_a_pytorch_worker_waits_for_its_master_and_can_fail_the_job(cluster):
    kube = cluster.new_namespace()
    commands = {"Master": "sleep 600", "Worker": "exit 3"}
    kube.create("pytorchjobs", native_job("PyTorchJob", commands, nprocPerNode="2"))

    assert status.holding(finished(kube, "pytorchjobs")) == {"Created", "Failed"}
    worker = kube.get("pods", "j-worker-0")
    assert worker["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 3
    wanted = {"MASTER_ADDR": "j-master-0", "RANK": "1", "WORLD_SIZE": "4", "PET_NNODES": "2"}
    assert wanted.items() <= variables(worker).items()
    kube.delete("pytorchjobs", "j")
    wait_until(lambda: not kube.list("pods") + kube.list("services"), "its objects to go")

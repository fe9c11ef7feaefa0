"""Kubeflow's objects, and the statuses that its operator is known to write."""

import json
import signal
import subprocess

import pytest
import yaml

from support.api import pb
from support.history import reasons
from support.kubeflow import MODE, SILENT
from support.kubeflow.kinds import KINDS
from support.kubeflow.status import condition
from support.paths import BIN, ROOT
from support.tenant import JOB_KINDS, Tenant
from support.waiting import wait_until

EVERY_OPTION = {
    "nodeSelector": {"pool": "gpu"},
    "tolerations": [
        {"key": "spot", "operator": "Equal", "value": "yes", "effect": "NoSchedule"},
        {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0},
    ],
    "priorityClassName": "research",
    "serviceAccountName": "trainer",
    "imagePullSecrets": ["registry"],
    "imagePullPolicy": "Always",
    "secretEnvVars": {"API_KEY": {"name": "tracking", "key": "key"}},
    "shmSize": "1Gi",
    # YAML has other meanings for these values.
    "labels": {"on": "true", "version": "1.10"},
    "annotations": {"example.com/note": "null"},
    "queueName": "research",
}
LAYOUTS = [
    ("TensorFlow", "TFJob", ["Worker"]),
    ("TensorFlow", "TFJob", ["Chief", "Ps", "Worker", "Evaluator"]),
    ("TensorFlow", "TFJob", ["Master", "Worker"]),
    ("PyTorch", "PyTorchJob", ["Master"]),
    ("PyTorch", "PyTorchJob", ["Worker"]),
    ("PyTorch", "PyTorchJob", ["Master", "Worker"]),
    ("XGBoost", "XGBoostJob", ["Master", "Worker"]),
]


def render(text, backend, *flags):
    command = [BIN / "slipway", "render", "-", "--backend", backend, *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_nothing_pruned(sent, stored, path=""):
    if isinstance(sent, dict):
        for key, value in sent.items():
            assert key in stored, f"{path}.{key} was pruned"
            assert_nothing_pruned(value, stored[key], f"{path}.{key}")
    elif isinstance(sent, list):
        for index, (each, kept) in enumerate(zip(sent, stored, strict=True)):
            assert_nothing_pruned(each, kept, f"{path}[{index}]")
    else:
        assert sent == stored, path


def assert_accepted_whole(tenant, rendered):
    """Returns the object's kind."""
    [job] = yaml.safe_load_all(rendered)
    plural = KINDS[job["kind"]].plural
    stored = tenant.kube.create(plural, job, fieldValidation="Strict", dryRun="All")
    assert_nothing_pruned(job, stored)
    return job["kind"]


@pytest.mark.parametrize("options", [{}, EVERY_OPTION], ids=["plain", "every option"])
def test_every_rendered_job_is_accepted_strictly_with_no_field_pruned(kubeflow, options):
    for framework, kind, roles in LAYOUTS:
        tasks = {role: {"resources": "cpu=500m,memory=1024M,nvidia.com/gpu=1"} for role in roles}
        if len(roles) > 1:
            tasks["Worker"]["replicas"] = 3
        spec = kubeflow.job(framework=framework, roles=tasks, kubernetes=options)

        assert assert_accepted_whole(kubeflow, render(json.dumps(spec), "kubeflow")) == kind


def test_every_example_renders_to_objects_that_the_cluster_accepts(kubeflow):
    flags = ["--set", "environment.image=train:1", "--set", f"meta.namespace={kubeflow.namespace}"]
    examples = [path.read_text() for path in sorted(ROOT.glob("examples/*/*.yaml"))]
    # JAX runs as Indexed Jobs on both backends.
    native = [each for each in examples if "framework: JAX" not in each]

    kinds = {assert_accepted_whole(kubeflow, render(x, "kubeflow", *flags)) for x in native}

    assert kinds == set(KINDS)
    for example in examples:
        rendered = render(example, "kubernetes", *flags)
        kubeflow.kubectl("create", "--dry-run=server", "--validate=strict", "-f-", stdin=rendered)


@pytest.fixture
def scripted(cluster, deploy):
    """A tenant whose jobs get their pods, but no status unless the test writes one."""
    tenant = Tenant(cluster, "kubeflow", deploy, labels={MODE: SILENT})
    tenant.start()
    return tenant


def write_conditions(tenant, *types, false=()):
    [job] = tenant.kube.list("tfjobs")
    conditions = [condition(job, each, f"is {each}.", holds=each not in false) for each in types]
    status = {"conditions": conditions, "replicaStatuses": {}}
    tenant.kube.patch("tfjobs", f"{job['metadata']['name']}/status", {"status": status})


def test_a_job_that_never_gets_a_status_is_followed_by_its_pods(scripted):
    experiment_id = scripted.running()
    assert "status" not in scripted.kube.list("tfjobs")[0]

    scripted.release(experiment_id)

    assert reasons(scripted.client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


def test_succeeded_wins_over_a_running_that_comes_after_it(scripted):
    experiment_id = scripted.running()

    write_conditions(scripted, "Created", "Succeeded", "Running")

    scripted.client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    scripted.wait_until_empty()


@pytest.mark.parametrize("order", [("Failed", "Succeeded"), ("Succeeded", "Failed")], ids=str)
def test_failed_wins_over_succeeded(scripted, order):
    experiment_id = scripted.running(backoffLimit=0)

    write_conditions(scripted, "Created", *order)

    failed = scripted.client.wait(experiment_id, pb.PHASE_FAILED)
    assert "is Failed." in failed.status.message
    scripted.wait_until_empty()


def test_a_condition_that_is_false_does_not_count(scripted):
    experiment_id = scripted.running(backoffLimit=0)

    write_conditions(scripted, "Created", "Running", "Failed", false=["Failed"])
    scripted.release(experiment_id)

    scripted.client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    assert scripted.client.logs(experiment_id) == ["started", "finished"]


def test_an_edit_of_a_job_is_undone_under_our_field_manager(kubeflow):
    client = kubeflow.start()
    experiment_id = kubeflow.running()
    name = kubeflow.kube.list("tfjobs")[0]["metadata"]["name"]

    kubeflow.kube.patch("tfjobs", name, {"spec": {"runPolicy": {"cleanPodPolicy": "All"}}})

    def undone():
        job = kubeflow.kube.get("tfjobs", name)
        return job["spec"]["runPolicy"]["cleanPodPolicy"] == "None" and job

    writers = wait_until(undone, "the edit to be undone")["metadata"]["managedFields"]
    assert ("slipway", "Apply") in [(each["manager"], each["operation"]) for each in writers]
    kubeflow.release(experiment_id)
    assert reasons(client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


def test_undoing_an_edit_does_not_bring_back_a_deleted_job(kubeflow):
    client = kubeflow.start()
    experiment_id = kubeflow.running()
    server = kubeflow.deployment.server("submitter")
    [job] = kubeflow.kube.list("tfjobs")
    name = job["metadata"]["name"]

    # It learns of the edit only when the job is already gone.
    server.process.send_signal(signal.SIGSTOP)
    try:
        kubeflow.kube.patch("tfjobs", name, {"spec": {"runPolicy": {"cleanPodPolicy": "All"}}})
        kubeflow.kube.delete("tfjobs", name)
    finally:
        server.process.send_signal(signal.SIGCONT)

    assert reasons(client.wait(experiment_id, pb.PHASE_FAILED)) == ["LOST"]
    assert not kubeflow.objects(JOB_KINDS)

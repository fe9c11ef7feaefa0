"""Kubeflow's objects, and the statuses that its operator is known to write."""

import json
import subprocess

import psutil
import pytest
import yaml

from support.api import pb
from support.history import reasons
from support.kubeflow import MODE, SILENT
from support.kubeflow.kinds import KINDS
from support.kubeflow.status import condition
from support.paths import BIN, ROOT
from support.replicated import paused
from support.tenant import GATED, JOB_KINDS, Tenant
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
    "workingDir": "/train",
    "affinity": {
        "podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [
                {"labelSelector": {"matchLabels": {"a": "b"}}, "topologyKey": "zone"}
            ]
        }
    },
    "volumes": [{"name": "keys", "secret": {"secretName": "keys", "defaultMode": 256}}],
    "volumeMounts": [{"name": "keys", "mountPath": "/keys", "readOnly": True}],
}
LAYOUTS = [
    ("TensorFlow", "TFJob", ["Worker"]),
    ("TensorFlow", "TFJob", ["Chief", "Ps", "Worker", "Evaluator"]),
    ("TensorFlow", "TFJob", ["Master", "Worker"]),
    ("PyTorch", "PyTorchJob", ["Master"]),
    ("PyTorch", "PyTorchJob", ["Worker"]),
    ("PyTorch", "PyTorchJob", ["Master", "Worker"]),
    ("XGBoost", "XGBoostJob", ["Master", "Worker"]),
    ("JAX", "JAXJob", ["Worker"]),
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
    files = [path.read_text() for path in sorted(ROOT.glob("examples/*/*.yaml"))]
    examples = [document for text in files for document in text.split("\n---\n")]

    # Kubeflow has no kind for a Generic job, which is a plain Job on either backend.
    wired = [each for each in examples if yaml.safe_load(each)["meta"]["framework"] != "Generic"]

    kinds = {assert_accepted_whole(kubeflow, render(x, "kubeflow", *flags)) for x in wired}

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


@pytest.mark.stand_in
def test_a_job_that_never_gets_a_status_is_followed_by_its_pods(scripted):
    experiment_id = scripted.running()
    assert "status" not in scripted.kube.list("tfjobs")[0]

    scripted.release(experiment_id)

    assert reasons(scripted.client.wait(experiment_id, pb.PHASE_SUCCEEDED)) == ["UNSPECIFIED"]


@pytest.mark.stand_in
def test_succeeded_wins_over_a_running_that_comes_after_it(scripted):
    experiment_id = scripted.running()

    write_conditions(scripted, "Created", "Succeeded", "Running")

    scripted.client.wait(experiment_id, pb.PHASE_SUCCEEDED)
    scripted.wait_until_empty()


@pytest.mark.parametrize("order", [("Failed", "Succeeded"), ("Succeeded", "Failed")], ids=str)
@pytest.mark.stand_in
def test_failed_wins_over_succeeded(scripted, order):
    experiment_id = scripted.running(backoffLimit=0)

    write_conditions(scripted, "Created", *order)

    failed = scripted.client.wait(experiment_id, pb.PHASE_FAILED)
    assert "is Failed." in failed.status.message
    scripted.wait_until_empty()


@pytest.mark.stand_in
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
    with paused(server):
        kubeflow.kube.patch("tfjobs", name, {"spec": {"runPolicy": {"cleanPodPolicy": "All"}}})
        kubeflow.kube.delete("tfjobs", name)

    assert reasons(client.wait(experiment_id, pb.PHASE_FAILED)) == ["LOST"]
    assert not kubeflow.objects(JOB_KINDS)


def test_a_jaxjob_gives_its_workers_the_operators_variables_and_ours(kubeflow):
    client = kubeflow.start()
    cmd = f"echo $PROCESS_ID $JAX_PROCESS_ID $NUM_PROCESSES $COORDINATOR_PORT; {GATED}"

    experiment_id = kubeflow.running(cmd, framework="JAX", roles={"Worker": 2})

    assert [each.split("/")[0] for each in kubeflow.objects(JOB_KINDS)] == ["jaxjobs"]
    assert {"0 0 2 6666", "1 1 2 6666"} <= set(client.logs(experiment_id))


def test_the_operator_has_nothing_to_warn_of_even_with_a_patched_port(kubeflow):
    patch = {"spec": {"containers": [{"name": "main", "ports": [{"containerPort": 6006}]}]}}
    kubeflow.start("--pod-patch", json.dumps(patch))

    kubeflow.running(roles={"Worker": 2}, backoffLimit=0)

    assert len(kubeflow.kube.list("services")) == 2
    warnings = kubeflow.kube.list("events", fieldSelector="type=Warning,involvedObject.kind=TFJob")
    assert [each["message"] for each in warnings] == []


def test_workers_that_give_up_on_a_late_master_cost_the_user_nothing(kubeflow):
    client = kubeflow.start()
    roles = {
        "Master": {"kubernetes": {"secretEnvVars": {"A": {"name": "late", "key": "a"}}}},
        "Worker": 1,
    }
    created = client.create(kubeflow.job(framework="PyTorch", roles=roles, backoffLimit=0))

    def waiting_for_master():
        scripts = (
            (each, " ".join(each.info["cmdline"] or []))
            for each in psutil.process_iter(["cmdline"])
        )
        return [
            each for each, text in scripts if "seq 100" in text and f"{created.id}-1-master" in text
        ]

    # This test's own init container, ended as its hundredth look-up would end it.
    min(wait_until(waiting_for_master, "init-pytorch"), key=lambda each: each.create_time()).kill()
    client.wait_for(created.id, lambda status: len(status.attempts) == 2)
    kubeflow.kube.create("secrets", {"metadata": {"name": "late"}, "stringData": {"a": "b"}})

    assert reasons(client.wait(created.id, pb.PHASE_SUCCEEDED)) == ["REQUEUED", "UNSPECIFIED"]

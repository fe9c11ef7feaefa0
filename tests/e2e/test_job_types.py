"""The built-in job types train real models, with this machine's programs mounted into pods."""

import re
import shlex

import pytest
import yaml

from support.api import pb
from support.cluster import HOST_IMAGE, host_files
from support.paths import ROOT, conda_program
from support.templates import Templates

EXAMPLES = ROOT / "examples"
TRAINING_TIMEOUT = 600
ON_BACKENDS = pytest.mark.parametrize("backend", ["local", "kubernetes"], indirect=True)

# Each fills the machine, so they take turns.
pytestmark = pytest.mark.xdist_group("examples")


@pytest.fixture
def python():
    """One that has TensorFlow."""
    return conda_program("tensorflow", "python3")


@pytest.fixture
def start(backend, deploy, python):
    def start(*flags):
        if backend.image is None:
            return deploy(*flags).client
        volumes, mounts = host_files(EXAMPLES, python.parents[1])
        main = {"name": "main", "volumeMounts": mounts}
        patch = yaml.safe_dump({"spec": {"volumes": volumes, "containers": [main]}})
        client = deploy(*backend.flags, "--pod-patch", patch, *flags).client
        client.image = HOST_IMAGE
        return client

    return start


def command(python, example, *arguments):
    return shlex.join(map(str, [python, EXAMPLES / example / "train.py", *arguments]))


def assert_trains(client, experiment):
    done = client.wait(experiment.id, timeout=TRAINING_TIMEOUT)
    log = "\n".join(client.logs(done.id))
    assert done.status.phase == pb.PHASE_SUCCEEDED, f"{done.status.message}\n{log}"
    [accuracy] = re.findall(r"test accuracy: ([\d.]+)", log)
    assert float(accuracy) > 0.9
    return done


@pytest.mark.parametrize("framework", ["pytorch", "xgboost"])
def test_a_type_with_only_workers_trains(client, tmp_path, framework):
    train = command("/usr/bin/python3", f"{framework}-digits")
    params = {"command": f"OMP_NUM_THREADS=1 {train}", "retries": "0"}

    done = assert_trains(client, Templates(client).submit(f"{framework}-distributed", params))

    assert sorted(re.findall(r"rank (\d) of 2", "\n".join(client.logs(done.id)))) == ["0", "1"]


@ON_BACKENDS
def test_distributed_tensorflow_with_unequal_roles_trains_and_so_does_its_clone(start, python):
    client = start()
    params = {"retries": "0"}
    for role, count, resources, steps in [
        ("ps", 1, "cpu=100m,memory=1Gi", 0),
        ("worker", 2, "cpu=200m,memory=1200Mi", 1),
        ("chief", 1, "cpu=300m,memory=1500Mi", 600),
    ]:
        params[f"{role}_count"] = str(count)
        params[f"{role}_resources"] = resources
        params[f"{role}_command"] = command(python, "tensorflow-ps-digits", "--steps", steps)

    first = assert_trains(client, Templates(client).submit("tensorflow-distributed", params))
    clone = assert_trains(client, client.clone(first.id))

    assert params.items() <= dict(clone.template.params).items()
    assert dict(clone.spec.spec) == dict(first.spec.spec)
    assert clone.spec.meta.name != first.spec.meta.name
    assert len(clone.status.attempts[0].replicas) == 4


CHECKPOINTING = """
import os
import tensorflow as tf

with open(os.environ["SLIPWAY_DATA_DIR"] + "/points.csv") as file:
    x, y = tf.transpose([[float(cell) for cell in row.split(",")] for row in file])
slope = tf.Variable(0.0)
for _ in range(50):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((slope * x - y) ** 2)
    slope.assign_sub(0.1 * tape.gradient(loss, slope))
tf.train.Checkpoint(slope=slope).save(os.environ["SLIPWAY_WORK_DIR"] + "/ckpt")
print(f"slope {slope.numpy():.2f}")
"""


@ON_BACKENDS
def test_single_tensorflow_checkpoints_into_a_changed_work_directory(start, python, tmp_path):
    root = tmp_path / "storage"
    data = root / "data/line/points.csv"
    data.parent.mkdir(parents=True)
    data.write_text("1,3\n2,6\n")
    written = data.stat().st_mtime_ns
    client = start("--storage-root", root)
    params = {"command": shlex.join([str(python), "-c", CHECKPOINTING]), "retries": "0"}
    params |= {"work_path": "runs/line", "work_mount": "/mine", "data_path": "line"}

    made = Templates(client).submit("tensorflow-single", params)

    client.wait(made.id, pb.PHASE_SUCCEEDED, timeout=TRAINING_TIMEOUT)
    assert "slope 3.00" in client.logs(made.id)
    assert list(root.rglob("*.index")) == [root / "users/admin/runs/line/ckpt-1.index"]
    assert list(data.parent.iterdir()) == [data]
    assert (data.read_text(), data.stat().st_mtime_ns) == ("1,3\n2,6\n", written)

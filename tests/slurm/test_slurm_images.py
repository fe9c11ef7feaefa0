"""Images, through the real Apptainer and through a stand-in for pyxis."""

import subprocess
import sys

import pytest

from support.api import pb
from support.history import reasons
from support.paths import CACHE, conda_program
from support.specs import job
from support.static_registry import write_image
from support.waiting import wait_until

IMAGE = "login:5000/tools:1"
AWKWARD = "a  b,$HOME `id` \"q\" 'é'"
SERVE = """
import http.server, os, sys
os.chdir(sys.argv[1])
class Handler(http.server.SimpleHTTPRequestHandler):
    def guess_type(self, path):
        return "application/vnd.oci.image.manifest.v1+json"
server = http.server.ThreadingHTTPServer(("login", 5000), Handler)
open("ready", "w").close()
server.serve_forever()
"""


@pytest.fixture
def client(own_slurm, on_slurm, tmp_path):
    """Of a site that has Apptainer, and a registry with an image of BusyBox."""
    apptainer = conda_program("slurm", "apptainer")
    slurm = own_slurm()
    write_image(
        tmp_path / "registry",
        "tools",
        "1",
        files={
            "bin/busybox": (CACHE / "debian/slurm/bin/busybox").read_bytes(),
            "mark": b"image\n",
        },
        links={f"bin/{name}": "busybox" for name in ("sh", "cat", "echo", "sleep", "touch")},
        config={"Env": ["PATH=/bin", "OWN=image", "BOTH=image"], "Entrypoint": ["echo", "entry"]},
    )
    # It ends with the cluster.
    subprocess.Popen([*slurm.on("login"), sys.executable, "-c", SERVE, tmp_path / "registry"])
    wait_until((tmp_path / "registry/ready").exists, "the registry")
    return on_slurm(
        slurm,
        "--storage-root",
        tmp_path / "storage",
        PATH=f"{slurm.env['PATH']}:{apptainer.parent}",
        HOME=str(tmp_path),
        APPTAINER_NO_HTTPS="true",
        # As for a user who is not root.
        APPTAINER_USERNS="true",
    ).client


def test_apptainer_runs_each_role_in_its_image_with_its_variables_and_storage(client):
    cmd = """
        cat /mark; echo "$OWN $BOTH $SLIPWAY_INDEX"; echo "$TEXT"
        touch $SLIPWAY_JOB_DIR/$SLIPWAY_INDEX; touch $SLIPWAY_DATA_DIR/new 2>/dev/null || echo kept
    """
    roles = {
        "inside": {"replicas": 2, "image": IMAGE, "cmd": cmd},
        "entry": {"image": IMAGE, "args": [AWKWARD]},
        "outside": {"cmd": "! test -e /mark"},
    }
    spec = job("", roles=roles, meta={"envVars": {"BOTH": "spec", "TEXT": AWKWARD}}, backoffLimit=0)

    done = client.run(spec | {"storage": {}})

    assert client.logs(done.id, role="inside", index=1) == [
        "image",
        "image spec 1",
        AWKWARD,
        "kept",
    ]
    assert client.logs(done.id, role="entry") == [f"entry {AWKWARD}"]
    assert [each.path for each in client.outputs(done.id).outputs] == ["0", "1"]
    assert done.status.message == ""


def test_a_program_in_an_image_can_be_entered_and_is_stopped_gently(client):
    saver = "sh -c 'trap \"sleep 1; echo saved; exit\" TERM; echo ready; sleep 3600 & wait'"
    created = client.create(job(f"{saver}; echo went on") | {"environment": {"image": IMAGE}})
    client.wait_for_log(created.id, "ready")
    client.wait(created.id, pb.PHASE_RUNNING)

    assert client.exec(created.id, "cat", "/mark") == (0, b"image\n", b"")
    client.cancel(created.id)

    client.wait(created.id, pb.PHASE_CANCELLED)
    assert [line for line in client.logs(created.id) if line != "Terminated"] == ["ready", "saved"]


def test_an_image_that_cannot_be_pulled_fails_once(client):
    spec = job() | {"environment": {"image": "login:5000/missing:1"}}

    failed = client.run(spec, expect=pb.PHASE_FAILED)

    assert reasons(failed) == ["IMAGE_UNAVAILABLE"]
    assert failed.status.message.startswith("cannot pull login:5000/missing:1: ")


def test_pyxis_is_given_the_image_and_mounts_and_the_task_brings_its_c_library(slurm, on_slurm):
    slurm.stand_in(
        "srun",
        """
        [ "$1" != --help ] || exec echo --container-image=IMAGE
        for word; do
            shift
            case $word in
                --container-*) echo "$word" >>$HERE/options ;;
                *) set -- "$@" "$word" ;;
            esac
        done
        exec $REAL "$@"
        """,
    )
    deployment = on_slurm(slurm)
    # The job's parent is the supervisor, which loads no library, and that one's is the task.
    maps = "/proc/$PPID/maps /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/maps"
    spec = job(f"cat {maps} | grep -o '/[^ ]*libc.so.6' | uniq")

    done = deployment.client.run(spec | {"environment": {"image": "nvcr.io/nvidia/pytorch:25.01"}})

    image, mounts, _ = (slurm.stand_ins / "options").read_text().splitlines()
    assert image == "--container-image=nvcr.io#nvidia/pytorch:25.01"
    assert f"{done.status.job_directory}:{done.status.job_directory}" in mounts.split(",")
    [library] = deployment.client.logs(done.id)
    assert library.startswith(f"{deployment.data_dir}/submitter/backend/slurm/programs/")


def test_with_no_runtime_an_image_gets_a_warning(slurm, on_slurm):
    done = on_slurm(slurm).client.run(job() | {"environment": {"image": IMAGE}})

    assert [each.field for each in done.warnings] == ["environment.image"]
    assert "neither pyxis nor Apptainer" in done.warnings[0].description

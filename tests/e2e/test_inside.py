"""`top`, `stack`, `exec` and TensorBoard's curves, as a researcher meets them."""

import base64
import signal
import subprocess
import sys
import termios
from pathlib import Path

import psutil
import pytest

from support.api import pb
from support.paths import ROOT, conda_program
from support.rest import Rest
from support.specs import FOREVER, job
from support.terminal import Terminal
from support.waiting import wait_until

HANG = ROOT / "tests/backend/programs/hang.py"

STALLING = {"progress": "step", "stallTimeoutSeconds": 5, "backoffLimit": 0}

# Stands for the driver's library: GPU n is (n + 1) * 10 percent busy, and holds n + 1 GiB.
NVML = """
extern "C" {
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, long* device) { *device = index + 1; return 0; }
int nvmlDeviceGetMemoryInfo(long device, long* memory) { memory[2] = device << 30; return 0; }
int nvmlDeviceGetUtilizationRates(long device, unsigned* rates) { *rates = device * 10; return 0; }
}
"""


def started(cli, spec):
    experiment_id = cli.submit(spec)
    wait_until(lambda: cli.phase(experiment_id) == "PHASE_RUNNING", "the job to run")
    return experiment_id


def test_exec_passes_bytes_and_the_exit_code(cli):
    started(cli, job(FOREVER, framework="PyTorch", roles={"Worker": 2}))
    data = bytes(range(256)) * 40_000
    script = "cat; echo $RANK >&2; exit 42"

    ran = cli("exec", "test", "worker-1", "--", "sh", "-c", script, input=data, text=False, code=42)

    assert (ran.stdout == data, ran.stderr) == (True, b"1\n")


def test_exec_gives_a_shell_on_a_terminal_and_puts_the_terminal_back(cli):
    started(cli, job(FOREVER, meta={"envVars": {"MINE": "mine", "PS1": "ready> "}}))

    with Terminal(cli, "exec", "test") as terminal:
        wait_until(lambda: not termios.tcgetattr(terminal.descriptor)[3] & termios.ICANON, "raw")
        terminal.type("echo $MINE-$(stty size)\n")
        terminal.wait_for("mine-30 120")
        terminal.resize(40, 90)
        terminal.type("sh -c 'while stty size; do sleep 0.1; done'\n")
        terminal.wait_for("40 90")
        terminal.type("\x03")
        terminal.wait_for("^C")
        terminal.type("exit 5\n")

        assert terminal.finish() == 5
        assert termios.tcgetattr(terminal.descriptor)[3] & termios.ICANON
    assert cli.phase("test") == "PHASE_RUNNING"


@pytest.mark.parametrize("ending", ["the caller", "the job"])
def test_a_command_ends_with(cli, ending):
    started(cli, job(FOREVER))
    command = cli.start("exec", "test", "--", "sh", "-c", "echo $$ is here; exec sleep 3600")
    command.wait_for("is here")
    pid = int(command.output.split()[0])

    command.process.kill() if ending == "the caller" else cli("cancel", "test")

    assert command.finish() != 0
    wait_until(lambda: not psutil.pid_exists(pid), "the command's end")


def test_stack_folds_equal_ranks_and_get_shows_them_after_a_stall(cli):
    spec = job(
        f"python={sys.executable}; . $PROGRAMS/hang.sh",
        framework="PyTorch",
        roles={"Worker": 3},
        **STALLING,
    )
    cli.env |= {"HOME": str(cli.directory), "PROGRAMS": str(HANG.parent)}
    started(cli, spec)
    wait_until(lambda: cli("logs", "test").stdout.count("hanging") == 3, "the ranks")

    shown = cli("stack", "test").stdout

    odd, others, summary = shown.split("\n\n")
    assert odd.startswith(f"worker-1 (rank 1)  <- differs\n  {HANG}:")
    assert others.startswith("worker-0 (rank 0), worker-2 (rank 2)\n")
    assert summary.startswith("worker-1 (rank 1) differs from the others")

    cli("exec", "test", "--", "sh", "-c", 'touch "$HOME/stall"')
    cli("wait", "test", code=1)

    assert f"{odd}\n\n{others}" in cli("get", "test").stdout
    assert "Failed" in cli("stack", "test", code=3).stderr


def test_stack_says_why_it_has_none(cli):
    started(cli, job(FOREVER))

    assert "worker-0: no Python process runs" in cli("stack", "test", code=1).stderr


def test_top_is_live_on_a_terminal_and_one_table_into_a_pipe(cli):
    assert "No experiment is running" in cli("top").stderr
    experiment_id = started(cli, job(FOREVER, roles={"Worker": 2}))

    heading, *rows = cli("top").stdout.splitlines()

    assert " ".join(heading.split()) == "ID NAME REPLICA CPUS CPU TIME MEMORY PEAK MEMORY"
    assert [row.split()[:3] for row in rows] == [
        [experiment_id, "test", f"worker-{n}"] for n in "01"
    ]
    assert len(cli.json("top", "test")["replicas"]) == 2
    with Terminal(cli, "top") as terminal:
        terminal.wait_for("worker-1")
        started(cli, job(FOREVER, meta={"name": "later"}))
        terminal.wait_for("later")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.finish() == 0


def test_gpu_use_comes_from_nvml_for_each_replicas_own_gpus(deploy, tmp_path):
    compiler = ["c++", "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "libnvidia-ml.so.1"]
    subprocess.run(compiler, input=NVML, text=True, check=True)
    client = deploy("--local-gpus", "4", env={"LD_LIBRARY_PATH": str(tmp_path)}).client
    created = client.create(
        job(FOREVER, roles={"Worker": {"replicas": 2, "resources": "nvidia.com/gpu=2"}})
    )
    client.wait(created.id, pb.PHASE_RUNNING)

    live = client.inspect("GetResourceUse", created.id).replicas
    client.cancel(created.id)

    for replicas in (live, client.wait(created.id).status.attempts[0].replicas):
        uses = [(each.use.gpu_percent, each.use.gpu_memory_bytes >> 30) for each in replicas]
        assert uses == [(15, 3), (35, 7)]


def test_by_rest(slipwayd, client):
    created = client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)
    rest, path = Rest.of(slipwayd), f"/v1/experiments/{created.id}"

    ran = rest.send("POST", f"{path}:exec", {"command": ["rev"], "input": "YWJjCg=="}).lines

    assert b"".join(base64.b64decode(line["result"].get("output", "")) for line in ran) == b"cba\n"
    assert ran[-1]["result"]["exitCode"] == 0
    assert int(rest.call("GET", f"{path}/resources")["replicas"][0]["use"]["memoryBytes"]) > 0
    assert "no Python process" in rest.call("GET", f"{path}/stacks")["warnings"][0]


WRITERS = {
    "frameworks": """
import sys
sys.path.append(tensorflows)
sys.modules["tensorflow"] = None
from torch.utils.tensorboard import SummaryWriter
for name in ("train", "validation"):
    with SummaryWriter(f"{top}/logs/{name}") as writer:
        writer.add_text("note", "no scalar")
        for step in (1, 2):
            writer.add_scalar("loss", step / 4 + (name == "train"), step)
        if name == "train":
            writer.add_scalar("lr", 0.5, 7, new_style=True, double_precision=True)
""",
    "tensorflow": """
import tensorflow as tf
for name in ("train", "validation"):
    with tf.summary.create_file_writer(f"{top}/logs/{name}").as_default():
        tf.summary.histogram("weights", [1.0, 2.0], 1)
        for step in (1, 2):
            tf.summary.scalar("loss", step / 4 + (name == "train"), step)
        if name == "train":
            tf.summary.scalar("lr", 0.5, 7)
        tf.summary.flush()
""",
}


def writing(packages, top):
    """A command that writes event files under the Python expression `top`."""
    # PyTorch borrows the package tensorboard from there.
    [folder] = (
        conda_program("tensorflow", "python3").parents[1].glob("lib/python3.??/site-packages")
    )
    program = f"import os\ntop, tensorflows = {top}, {str(folder)!r}{WRITERS[packages]}"
    return [str(conda_program(packages, "python3")), "-c", program]


@pytest.mark.parametrize("packages", WRITERS)
def test_scalars_in_tensorboards_event_files_are_series(client, packages):
    command = writing(packages, "os.environ['SLIPWAY_JOB_DIR']")

    done = client.run(job("", meta={"command": command}, backoffLimit=0))

    assert client.curves(done.id) == {
        "train/loss": [(1, 1.25), (2, 1.5)],
        "validation/loss": [(1, 0.25), (2, 0.5)],
        "lr": [(7, 0.5)],
    }
    assert client.list(metrics=["lr"])[0].status.metrics == {"lr": 0.5}


def test_an_event_file_is_followed_as_it_grows_and_damage_is_told(client, tmp_path):
    subprocess.run(writing("frameworks", repr(str(tmp_path))), check=True)
    [written] = tmp_path.glob("logs/validation/*tfevents*")
    events = written.read_bytes()
    done = client.run(job())
    directory = Path(done.status.job_directory)
    (directory / "events.out.tfevents.link").symlink_to(written)
    assert client.curves(done.id) == {}

    with open(directory / "events.out.tfevents.1", "wb", buffering=0) as file:
        file.write(events[:-3])
        assert client.curves(done.id) == {"loss": [(1, 0.25)]}
        file.write(events[-3:] + b"not a record, but long enough")

    assert client.curves(done.id) == {"loss": [(1, 0.25), (2, 0.5)]}
    assert f"is damaged from byte {len(events)} on" in client.metrics(done.id).warnings[0]

"""The examples train across three nodes, and go on from a checkpoint when one of those dies."""

import os
import re

import pytest

from support.api import pb
from support.client import TERMINAL
from support.history import reasons
from support.paths import ROOT, conda_program
from support.slurm import WHOLE_NODE
from support.waiting import wait_until

TIMEOUT = 600

# Each fills the machine, so they take turns.
pytestmark = pytest.mark.xdist_group("examples")


@pytest.mark.parametrize(
    ("name", "packages", "command", "endless", "short", "resumed"),
    [
        ("pytorch", None, "--steps", 10**8, 300, r"resumed from step [1-9]"),
        ("lightning", "frameworks", '--output "$SLIPWAY_JOB_DIR" --epochs', 10**6, 15, "Restored"),
    ],
    ids=["pytorch", "lightning"],
)
def test_an_example_resumes_after_its_node_is_killed(
    own_slurm, on_slurm, tmp_path, name, packages, command, endless, short, resumed
):
    slurm = own_slurm(SlurmdTimeout=20, KillWait=2)
    client = on_slurm(slurm).client
    folder = ROOT / "examples" / f"{name}-digits"
    path = f"{conda_program(packages, 'python3').parent}:" if packages else ""
    env = {"PATH": f"{path}/usr/bin:/bin", "HOME": tmp_path}
    # The first attempt trains until it is disturbed. The second is told how far that got.
    length = f"$([ $SLIPWAY_ATTEMPT = 1 ] && echo {endless} || cat {tmp_path}/length)"
    sizes = [
        f"spec.{role}.resources=cpu=1,memory=1Gi,{WHOLE_NODE}" for role in ("Master", "Worker")
    ]
    created = client.create(
        (folder / "experiment.yaml").read_text(),
        overrides=[
            f"meta.cmd=CHECKPOINT_DIR=$SLIPWAY_JOB_DIR python3 train.py {command} {length}",
            *sizes,
        ]
        + [f"spec.{role}.nprocPerNode=1" for role in ("Master", "Worker")]
        + ["meta.envVars.PL_TRAINER_DEVICES='1'", "runPolicy.backoffLimit=0"],
        launch_context={
            "working_directory": str(folder),
            "environment": [os.fsencode(f"{key}={value}") for key, value in env.items()],
        },
    )

    def points():
        series = {each.name: each.steps for each in client.metrics(created.id).series}
        return series.get("loss", [])

    def has_saved():
        assert client.get(created.id).status.phase not in TERMINAL, client.logs(created.id)
        return len(points()) > 2 and client.outputs(created.id).outputs

    wait_until(has_saved, "saving", TIMEOUT)
    replicas = client.get(created.id).status.attempts[0].replicas
    assert {each.node for each in replicas} == {"n1", "n2", "n3"}
    victim = next(each.node for each in replicas if each.role == "Worker")
    slurm.stop(victim)
    if name == "lightning":
        # One wait for Slurm to notice by itself is enough.
        slurm("scontrol", "update", f"nodename={victim}", "state=down", "reason=test")
    wait_until(lambda: slurm.jobs(created.id)[0][1] != "RUNNING", "Slurm to notice", TIMEOUT)
    reached = int(points()[-1]) if name == "pytorch" else len(points())
    (tmp_path / "length").write_text(str(reached + short))
    slurm.start(victim)

    done = client.wait(created.id, timeout=TIMEOUT)
    log = "\n".join(client.logs(done.id))
    assert done.status.phase == pb.PHASE_SUCCEEDED, f"{done.status}\n{log}"
    assert reasons(done) == ["PREEMPTED", "UNSPECIFIED"]
    assert f"its node {victim} was lost" in done.status.attempts[0].message
    assert {each.node for each in done.status.attempts[1].replicas} == {"n1", "n2", "n3"}
    assert re.search(resumed, log), log
    assert sorted(re.findall(r"rank (\d) of 3", log)) == ["0", "1", "2"]
    assert float(re.findall(r"test accuracy: ([\d.]+)", log)[0]) > 0.9

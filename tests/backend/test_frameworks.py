"""Today's frameworks, with scripts that know nothing of Slipway."""

import os
import re

import pytest

from support.api import pb
from support.cluster_fixtures import CLUSTER_BACKENDS
from support.specs import job

TIMEOUT = 600
LIBRARIES = ["lightning", "accelerate", "trainer"]
LAUNCHERS = ["python3", "torchrun", "accelerate launch"]

# Importing a framework takes a core for seconds, so these take turns.
pytestmark = pytest.mark.xdist_group("training")


def pair(cmd, **task):
    roles = {"Master": task, "Worker": task}
    return job(cmd, framework="PyTorch", roles=roles, backoffLimit=0) | {"storage": {}}


def assert_one_job(client, spec, ranks):
    done = client.wait(client.create(spec).id, timeout=TIMEOUT)
    log = "\n".join(client.logs(done.id))
    assert done.status.phase == pb.PHASE_SUCCEEDED, f"{done.status.message}\n{log}"
    assert "met the other" not in done.status.message
    announced = sorted(re.findall(r"rank (\d+) of (\d+)", log))
    assert announced == [(str(rank), str(ranks)) for rank in range(ranks)]


def pairings():
    """All on one machine. Each cluster backend gets each library and each launcher once."""
    yield from (("local", library, launcher) for library in LIBRARIES for launcher in LAUNCHERS)
    for turn, backend in enumerate([*CLUSTER_BACKENDS, "slurm"]):
        for place, library in enumerate(LIBRARIES):
            yield backend, library, LAUNCHERS[(place + turn) % 3]


@pytest.mark.parametrize(("backend", "library", "launcher"), list(pairings()), indirect=["backend"])
def test_a_library_forms_one_job(host_client, library, launcher):
    assert_one_job(host_client, pair(f"{launcher} $PROGRAMS/with_{library}.py"), ranks=2)


@pytest.mark.parametrize("backend", ["local"], indirect=True)
@pytest.mark.parametrize(
    "cmd",
    [
        "python3 $PROGRAMS/with_lightning.py",
        "echo 'accelerate launch $PROGRAMS/with_accelerate.py' >run.sh; bash run.sh",
    ],
    ids=["lightning", "accelerate in a script"],
)
def test_a_library_starts_the_processes_of_each_replica(host_client, cmd):
    assert_one_job(host_client, pair(cmd, nprocPerNode=2), ranks=4)


@pytest.mark.parametrize("backend", ["local"], indirect=True)
def test_lightning_with_more_devices_than_processes_fails_and_does_not_hang(host_client):
    created = host_client.create(pair("PL_TRAINER_DEVICES=2 python3 $PROGRAMS/with_lightning.py"))

    failed = host_client.wait(created.id, pb.PHASE_FAILED, TIMEOUT)

    assert "raised ValueError: You set `devices=2` and `num_nodes=2`" in failed.status.message


def test_jax_gets_what_initialize_needs(host_client):
    script = """
import os, jax
from jax.experimental.multihost_utils import process_allgather
count, rank = (int(os.environ[f"JAX_{name}"]) for name in ("NUM_PROCESSES", "PROCESS_ID"))
jax.distributed.initialize(num_processes=count, process_id=rank)
print(f"rank {jax.process_index()} of {process_allgather(jax.numpy.ones(1)).size}")
"""
    task = {"replicas": 2, "command": ["python3", "-c", script]}

    assert_one_job(host_client, job(framework="JAX", roles={"Worker": task}), ranks=2)


def test_replicas_that_wait_for_ranks_that_never_start_are_told_so_twice(host_client):
    cmd = "python3 -c 'import torch.distributed as d; d.init_process_group(\"gloo\")'"

    created = host_client.create(pair(cmd, nprocPerNode=2))

    assert "Start it with torchrun" in created.warnings[0].description
    told = "master-0 is waiting for ranks that have not come: only 2 of 4 have reached it"
    host_client.wait_for(created.id, lambda status: status.message.startswith(told), TIMEOUT)


@pytest.mark.parametrize("launcher", ["python3", "torchrun"])
def test_the_rank_that_raised_is_named_with_its_exception(host_client, launcher):
    for _ in range(int(os.environ.get("SLIPWAY_CULPRIT_RUNS", "1"))):
        created = host_client.create(pair(f"{launcher} $PROGRAMS/slow_culprit.py"))

        failed = host_client.wait(created.id, pb.PHASE_FAILED, TIMEOUT)

        assert failed.status.message.startswith("worker-0 raised KeyError: 'label'; ")
        assert any("KeyError" in line for line in failed.status.attempts[0].cause.last_log_lines)


def test_ranks_with_loaders_save_on_a_cancel_behind_torchrun_and_tee(host_client):
    created = host_client.create(
        pair("torchrun $PROGRAMS/save_with_loader.py 2>&1 | tee /dev/null")
    )
    host_client.wait_for_log(created.id, "training", count=2)

    host_client.cancel(created.id)

    host_client.wait(created.id, pb.PHASE_CANCELLED)
    assert [each.path for each in host_client.outputs(created.id).outputs] == ["saved.0", "saved.1"]

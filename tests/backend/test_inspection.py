"""A look inside a running job: what it uses, where it stands, and commands beside it."""

from support.api import pb
from support.client import refused
from support.specs import FOREVER, job
from support.terminal import Terminal
from support.waiting import wait_until

MEBIBYTE = 1 << 20


def test_a_command_runs_in_the_chosen_replica_with_its_directory_and_variables(
    slipwayd, client, cli
):
    tell = 'echo "$RANK $WORLD_SIZE $MINE $(pwd -P)"'
    meta = {"envVars": {"MINE": "it's  mine"}}
    spec = job(f"{tell}; {FOREVER}", framework="PyTorch", roles={"Worker": 2}, meta=meta)
    created = client.create(spec)
    client.wait_for_log(created.id, "started", count=2)
    client.wait(created.id, pb.PHASE_RUNNING)
    data = bytes(range(256)) * 1024

    told = client.exec(created.id, "sh", "-c", f"{tell}; echo oh >&2; exit 7", replica="worker-1")

    assert told == (7, f"{client.logs(created.id, index=1)[0]}\n".encode(), b"oh\n")
    assert client.exec(created.id, "cat", input=data) == (0, data, b"")
    assert client.exec(created.id, "echo", "$RANK", "a  'b") == (0, b"$RANK a  'b\n", b"")
    assert client.exec(created.id, "no-such-program")[0] == 127
    cli.use(slipwayd)
    with Terminal(cli, "exec", created.id, "worker-1") as terminal:
        terminal.type("until stty size | grep 120; do sleep 0.1; done; echo rank-$RANK; exit 5\n")
        assert terminal.finish() == 5
    assert "rank-1" in terminal.read()
    with refused("FAILED_PRECONDITION") as error:
        client.exec(created.id, "true", replica="worker-2")
    assert "worker-1" in error.value.details()
    client.cancel(created.id)
    client.wait(created.id)
    with refused("FAILED_PRECONDITION"):
        client.exec(created.id, "true")


def test_use_is_measured_live_and_kept_with_the_attempt(client):
    hog = "dd if=/dev/zero of=/dev/null bs=64M & until [ -e /tmp/$SLIPWAY_EXPERIMENT_ID ]"
    created = client.create(
        job(f"{hog}; do sleep 0.2; done; rm /tmp/$SLIPWAY_EXPERIMENT_ID; kill $!; wait")
    )
    client.wait(created.id, pb.PHASE_RUNNING)

    def busy():
        [replica] = client.inspect("GetResourceUse", created.id).replicas
        use = replica.use
        return (
            use.memory_bytes >= 64 * MEBIBYTE
            and use.cpu_cores > 0
            and use.cpu_seconds > 0.2
            and use
        )

    live = wait_until(busy, lambda: client.inspect("GetResourceUse", created.id))
    client.exec(created.id, "touch", f"/tmp/{created.id}")

    kept = client.wait(created.id, pb.PHASE_SUCCEEDED).status.attempts[0].replicas[0].use
    assert 64 * MEBIBYTE <= kept.peak_memory_bytes < 256 * MEBIBYTE
    assert kept.cpu_seconds >= live.cpu_seconds
    assert not kept.HasField("gpu_percent")


def test_a_job_that_logs_and_does_not_advance_is_stalled_and_its_odd_rank_named(host_client):
    client = host_client
    cmd = 'python=python3; . "$PROGRAMS/hang.sh"'
    spec = job(
        cmd,
        framework="PyTorch",
        roles={"Worker": 3},
        progress="step",
        stallTimeoutSeconds=10,
        backoffLimit=0,
    )
    created = client.create(spec)
    client.wait_for_log(created.id, "hanging", count=3)
    client.wait(created.id, pb.PHASE_RUNNING)

    report = client.inspect("GetStacks", created.id)

    assert [(list(each.processes), each.differs) for each in report.stacks] == [
        (["worker-1 (rank 1)"], True),
        (["worker-0 (rank 0)", "worker-2 (rank 2)"], False),
    ]
    assert report.stacks[0].frames[0].endswith(" in read_the_disk")

    client.exec(created.id, "sh", "-c", 'touch "$HOME/stall"')

    status = client.wait(created.id, pb.PHASE_FAILED).status
    [attempt] = status.attempts
    assert status.reason == pb.REASON_STALLED
    assert report.summary in status.message
    assert (attempt.cause.index, attempt.cause.stacks) == (1, report.stacks)
    assert "waiting" in attempt.cause.last_log_lines


def test_a_stall_leaves_the_stack_of_a_python_that_lacks_the_hook(host_client):
    spec = job(
        'RANK=1 PYTHONPATH= python3 "$PROGRAMS/hang.py"', stallTimeoutSeconds=10, backoffLimit=0
    )

    status = host_client.run(spec, expect=pb.PHASE_FAILED).status

    assert status.reason == pb.REASON_STALLED
    assert status.attempts[0].cause.stacks[0].frames[0].endswith(" in read_the_disk")
    assert status.attempts[0].cause.last_log_lines == ["hanging"]

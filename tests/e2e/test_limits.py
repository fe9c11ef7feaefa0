"""Limits by namespace, and overload."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed

import grpc
import pytest

from support.api import pb
from support.cli import until_file
from support.client import refused
from support.server import refusal
from support.specs import FOREVER, job
from support.waiting import wait_until


def attempt_to_create(client, spec, **fields):
    """The experiment, or the error."""
    try:
        return client.create(spec, **fields)
    except grpc.RpcError as error:
        return error


def test_a_namespace_runs_and_queues_only_so_many(deploy, cli, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("maxRunning: 1\nnamespaceLimits:\n  small:\n    maxQueued: 3\n")
    slipwayd = deploy("--config", config)
    client = slipwayd.client
    cli.use(slipwayd)
    small = {"namespace": "small"}
    first = client.create(job(FOREVER, meta=small), request_id="first")
    noting = job(f"echo $SLIPWAY_EXPERIMENT_ID >> {tmp_path}/started", meta=small)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: attempt_to_create(client, noting), range(8)))

    errors = [each for each in answers if isinstance(each, grpc.RpcError)]
    assert [error.code().name for error in errors] == ["RESOURCE_EXHAUSTED"] * 5
    assert '"small" may queue 3 experiments (maxQueued)' in errors[0].details()
    with refused("RESOURCE_EXHAUSTED"):
        client.clone(first.id)
    assert client.create(job(FOREVER, meta=small), request_id="first").id == first.id
    said = cli("submit", cli.write(noting), code=None)
    assert said.returncode != 0 and said.stderr.count("maxQueued") == 1, said
    client.run(job())

    slipwayd.servers["slipwayd"].restart()
    waiting = client.list(namespace="small")[-2::-1]
    assert len(waiting) == 3
    for each in waiting:
        assert '"small" may run 1 experiment at a time (maxRunning)' in each.status.message
    client.cancel(waiting[1].id)
    client.wait(waiting[1].id, pb.PHASE_CANCELLED)
    assert not (tmp_path / "started").exists()

    client.cancel(first.id)
    client.wait(waiting[2].id, pb.PHASE_SUCCEEDED)
    assert (tmp_path / "started").read_text().split() == [waiting[0].id, waiting[2].id]


def test_a_changed_limit_holds_for_those_that_wait(deploy):
    slipwayd = deploy("--max-running", "0")
    client, server = slipwayd.client, slipwayd.servers["slipwayd"]
    first, second = client.create(job(FOREVER)), client.create(job())

    server.flags = ["--max-running", "1"]
    server.restart()
    client.wait(first.id, pb.PHASE_RUNNING)
    client.wait_for(second.id, lambda status: "may run 1 experiment" in status.message)

    server.flags = []
    server.restart()
    client.wait(second.id, pb.PHASE_SUCCEEDED)


def test_overload_sheds_creates_but_no_cancel(deploy, cli):
    slipwayd = deploy("--max-pending-writes", "2")
    client, server = slipwayd.client, slipwayd.servers["slipwayd"]
    cli.use(slipwayd)
    running = client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)
    path = slipwayd.data_dir / "experiment/experiments.db"

    def cancels_begun():
        return sum(
            count
            for name, count in server.metrics().items()
            if name.startswith("grpc_server_started_total") and "CancelExperiment" in name
        )

    with ThreadPoolExecutor(8) as pool:
        # The store waits for this lock as it would for a slow disk.
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as stall:
            stall.execute("BEGIN IMMEDIATE")
            creates = [pool.submit(attempt_to_create, client, job()) for _ in range(6)]
            answered = as_completed(creates)
            errors = [next(answered).result() for _ in range(4)]
            cancel = pool.submit(client.cancel, running.id)
            wait_until(cancels_begun, "the cancel to arrive")

        assert [error.code().name for error in errors] == ["RESOURCE_EXHAUSTED"] * 4
        assert "maxPendingWrites" in errors[0].details()
        for _ in range(2):
            client.wait(next(answered).result().id, pb.PHASE_SUCCEEDED)
        cancel.result()
    client.wait(running.id, pb.PHASE_CANCELLED)
    assert len(client.list()) == 3


@pytest.mark.parametrize(
    ("flag", "value", "words"),
    [
        ("--max-running", "-1", "is not a number from 0 up"),
        ("--namespace-limits", "{a: {running: 1}}", "a.running: the keys are maxRunning and"),
        ("--namespace-limits", "{a: {maxQueued: many}}", "a.maxQueued: "),
        ("--namespace-limits", "{Vision: {maxQueued: 1}}", "only lower-case letters"),
        ("--keep-experiments", "0", "write 12h, 30d or forever"),
        ("--keep-events", "30", "write 12h, 30d or forever"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, flag, value, words):
    said = refusal("slipwayd", tmp_path, f"{flag}={value}")

    assert flag in said and words in said


def test_a_deleted_job_gives_up_its_place_when_its_submitter_dies(deploy, tmp_path):
    flags_of = {"experiment": ["--max-running", "1"], "submitter": ["--stop-grace", "1h"]}
    services = deploy(separate=True, flags_of=flags_of)
    client, go = services.client, tmp_path / "go"
    stubborn = client.create(job(f'trap "" TERM; echo started; {until_file(go)}'))
    client.wait_for_log(stubborn.id, "started")
    client.delete(stubborn.id)
    waiting = client.create(job())
    assert "maxRunning" in waiting.status.message

    services.server("submitter").kill()

    client.wait_for(waiting.id, lambda status: "maxRunning" not in status.message)
    go.touch()

"""What a caller gets from a server that has no room, or no time."""

import contextlib
import threading

import grpc

from support.api import pb
from support.client import refused
from support.identity import log_lines
from support.replicated import paused
from support.rest import Rest
from support.specs import job
from support.waiting import TIMEOUT, wait_until


def test_a_stream_past_the_limit_is_refused_with_a_hint_until_there_is_room(deploy):
    slipwayd = deploy("--grpc-max-streams=1", "--grpc-max-calls=1")
    client = slipwayd.client
    first = client.watch()

    with refused("RESOURCE_EXHAUSTED") as caught:
        client.watch()
    answer = Rest.of(slipwayd).send("GET", "/v1/events:watch")

    status = pb.Status.FromString(dict(caught.value.trailing_metadata())["grpc-status-details-bin"])
    assert pb.RetryInfo.FromString(status.details[0].value).retry_delay.seconds == 1
    assert "--grpc-max-streams" in status.message
    assert (answer.status, answer.headers["Retry-After"]) == (429, "1")
    assert answer.json["error"]["details"][0]["retryDelay"] == "1s"
    # Neither the services' own calls and streams nor the watch take the one place of a call.
    done = client.run(job("echo hello"))
    first.stream.cancel()
    logs = f"/v1/experiments/{done.id}/logs"
    wait_until(lambda: b"hello" in Rest.of(slipwayd).send("GET", logs).body, "room for a stream")


def test_unfinished_experiments_are_bounded_even_across_a_restart(deploy):
    slipwayd = deploy("--max-unfinished=2", "--max-running=0")
    client = slipwayd.client
    first = client.create(job(), request_id="first")
    client.create(job())
    slipwayd.servers["slipwayd"].restart()

    with refused("RESOURCE_EXHAUSTED") as caught:
        client.create(job())

    assert "maxUnfinished" in caught.value.details()
    assert client.create(job(), request_id="first").id == first.id
    client.cancel(first.id)
    client.wait(first.id, pb.PHASE_CANCELLED)
    client.create(job())
    assert len(client.list()) == 3


def test_the_cli_waits_for_room(deploy, cli):
    slipwayd = deploy("--grpc-max-streams=1")
    cli.use(slipwayd)
    done = slipwayd.client.run(job("echo hello"))
    first = slipwayd.client.watch()

    logs = cli.start("logs", done.id)
    logs.wait_for("Waiting: the server has 1 streams in flight")
    first.stream.cancel()

    assert logs.finish() == 0
    assert "hello" in logs.output


def test_callers_with_no_token_can_hold_only_so_many_streams_of_reflection(slipwayd):
    channel = slipwayd.connect(None).channel("slipwayd")
    reflect = channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    over = threading.Event()

    def requests():
        yield b"\x3a\x00"  # list_services: ""
        over.wait()

    def open_one():
        stream = reflect(requests(), timeout=TIMEOUT)
        assert b"ExperimentService" in next(stream)
        return stream

    def try_one():
        with contextlib.suppress(grpc.RpcError):
            return open_one()

    try:
        held = [open_one() for _ in range(32)]
        with refused("RESOURCE_EXHAUSTED"):
            open_one()
        slipwayd.client.run(job())
        held.pop().cancel()
        wait_until(try_one, "room for a stream")
    finally:
        over.set()


def test_a_create_that_runs_out_of_time_stores_nothing(services):
    client, submitter = services.client, services.servers["submitter"]
    client.run(job())
    request = pb.CreateExperimentRequest(text="{meta: {name: late, framework: Generic, cmd: id}}")
    request.overrides.append("spec={Worker: {}}")

    with paused(submitter):
        with refused("DEADLINE_EXCEEDED"):
            client.call(client.experiments.CreateExperiment, request, timeout=1)
        [line] = wait_until(lambda: log_lines(services.servers["experiment"], "audit")[1:], "it")

    assert line["outcome"] != "OK"
    assert client.list(name="late") == []

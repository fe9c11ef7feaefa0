"""Slow, stalled and greedy clients, and services that are down."""

import contextlib
import json
import socket

import psutil
import pytest

from support.api import pb
from support.replicated import paused
from support.rest import Rest, read_answer, start_gateway
from support.specs import FOREVER, job
from support.waiting import wait_until

JSON = "application/json"
OPEN_STREAMS = 'slipway_gateway_open_calls{kind="stream"}'
# 24 MB: far more than the buffers between a job and a client hold.
LINE_COUNT = 24_000
MUCH_OUTPUT = f"yes {'x' * 999} | head -n {LINE_COUNT}"


def wait_for_metric(deployment, name, holds):
    server = deployment.server("gateway")
    wait_until(lambda: holds(server.metrics().get(name, 0)), lambda: server.metrics().get(name))


def wait_for_drops(deployment, reason, count=1):
    name = f'slipway_gateway_dropped_connections_total{{reason="{reason}"}}'
    wait_for_metric(deployment, name, lambda value: value >= count)


def half_a_post(rest, promised, sent):
    head = rest.head_of("POST /v1/experiments", Content_Type=JSON, Content_Length=promised)
    return rest.raw(head + b" " * sent)


def test_a_half_sent_request_times_out_and_starts_nothing(deploy):
    deployment = deploy("--http-request-timeout=2s")
    rest = Rest.of(deployment)
    whole_spec = json.dumps(job()).encode()

    with rest.raw(b"GET /v1/exper") as in_head, half_a_post(rest, 9999, 0) as in_body:
        in_body.sendall(whole_spec)
        assert rest.send("GET", "/readyz").status == 200
        for connection in (in_head, in_body):
            answer = read_answer(connection)
            assert answer.status == 408
            assert "--http-request-timeout" in answer.json["message"]
            assert connection.recv(1) == b""

    with half_a_post(rest, 9999, 0) as abandoned:
        abandoned.sendall(whole_spec)
        abandoned.shutdown(socket.SHUT_WR)
        assert read_answer(abandoned).status == 400
    assert deployment.client.list() == []


def test_input_past_a_limit_is_refused_by_the_limits_name(slipwayd):
    rest = Rest.of(slipwayd)

    with half_a_post(rest, 1 << 40, 0) as promise:
        assert read_answer(promise).status == 413
    for answer, status, words in [
        (rest.send("POST", "/v1/experiments", " " * (5 << 20)), 413, "4194304 bytes"),
        (rest.send("POST", "/api/v1/experiment", iter([b" " * 65536] * 80)), 413, "4194304 bytes"),
        (rest.send("GET", "/v1/experiments?tag=" + "x" * 50_000), 431, "49152 bytes"),
        (rest.send("POST", "/v1/experiments", '{"spec":' + "[" * 1_000_000), 400, "64 levels"),
        (rest.send("POST", "/v1/experiments", "{}".encode("utf-16")), 400, "save it as UTF-8"),
    ]:
        assert (answer.status, words in answer.json["message"]) == (status, True), answer.body
    with rest.raw(b"not HTTP at all\r\n\r\n") as garbage:
        assert read_answer(garbage).status == 400


def test_streams_are_limited_and_closing_one_cancels_its_rpc(deploy):
    deployment = deploy("--http-max-streams=2")
    rest = Rest.of(deployment)
    experiment = deployment.client.create(job(FOREVER))
    paths = ["/v1/events:watch", f"/v1/experiments/{experiment.id}/logs?follow=true"]

    with rest.open("GET", paths[0]), rest.open("GET", paths[1]):
        refused = rest.send("GET", paths[0])
        assert refused.status == 429
        assert "--http-max-streams" in refused.json["error"]["message"]
        rest.call("GET", "/v1/experiments")

    def ended_rpcs():
        samples = deployment.server("experiment").metrics().items()
        handled = {key: n for key, n in samples if key.startswith("grpc_server_handled_total")}
        return [
            sum(n for key, n in handled.items() if rpc in key)
            for rpc in ("WatchExperiments", "StreamLogs")
        ]

    wait_until(lambda: ended_rpcs() == [1, 1], ended_rpcs)
    wait_for_metric(deployment, OPEN_STREAMS, lambda value: value == 0)
    with rest.open("GET", paths[0]) as again:
        assert again.status == 200


@pytest.mark.parametrize("path", ["/v1/experiments/{}/logs", "/api/v1/experiment/logs/{}"])
@pytest.mark.parametrize("separate", [False, True], ids=["slipwayd", "slipway-gateway"])
def test_a_client_that_pauses_holds_back_its_rpc_and_loses_nothing(deploy, separate, path):
    deployment = deploy(separate=separate)
    rest = start_gateway(deployment) if separate else Rest.of(deployment)
    request = rest.head_of("GET " + path.format(deployment.client.run(job(MUCH_OUTPUT)).id))

    with rest.raw(request) as paused:
        paused.recv(1, socket.MSG_PEEK)
        with rest.raw(request) as other:
            assert read_answer(other).body.count(b"x" * 999) == LINE_COUNT

        # Its RPC began first. Only back-pressure can have kept it open.
        assert deployment.server("gateway").metrics()[OPEN_STREAMS] == 1
        assert read_answer(paused).body.count(b"x" * 999) == LINE_COUNT


def test_a_client_that_never_reads_or_never_asks_is_dropped(deploy):
    deployment = deploy("--http-idle-timeout=1s")
    rest = Rest.of(deployment)
    experiment = deployment.client.run(job(MUCH_OUTPUT))

    with rest.raw(rest.head_of(f"GET /v1/experiments/{experiment.id}/logs")), rest.raw(b"") as mute:
        wait_for_drops(deployment, "stalled")
        wait_for_metric(deployment, OPEN_STREAMS, lambda value: value == 0)
        assert mute.recv(1) == b""


def test_clients_that_hold_every_connection_make_room_for_others(deploy):
    deployment = deploy("--http-max-connections=20")
    rest = Rest.of(deployment)

    with contextlib.ExitStack() as stack:
        watch = stack.enter_context(rest.open("GET", "/v1/events:watch"))
        for _ in range(100):
            stack.enter_context(rest.raw(b"GET /"))

        created = rest.call("POST", "/v1/experiments", job())

        assert any(created["id"].encode() in line for line in watch)
        assert deployment.server("gateway").metrics()["slipway_gateway_connections"] <= 20


def test_unfinished_uploads_share_a_budget_and_the_oldest_gives_way(deploy):
    deployment = deploy(f"--http-max-buffered-bytes={4 << 20}", "--http-request-timeout=1h")
    rest = Rest.of(deployment)

    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(half_a_post(rest, 4 << 20, 3 << 20)) for _ in range(5)]

        wait_for_drops(deployment, "memory", count=4)
        answer = read_answer(uploads[0])
        assert (answer.status, answer.headers["Retry-After"]) == (429, "1")
        assert "--http-max-buffered-bytes" in answer.json["message"]
        rest.call("POST", "/v1/experiments", json.dumps({"spec": job()}) + " " * (2 << 20))


def test_a_service_that_is_down_fails_only_its_own_routes(services):
    rest = start_gateway(services)

    with rest.open("GET", "/v1/events:watch") as watch:
        watch.readline()
        services.servers["watcher"].kill()
        assert json.loads(watch.read().splitlines()[-1])["error"]["code"] == 14
    assert rest.send("GET", "/v1/events:watch").status == 503
    rest.call("GET", "/v1/experiments")

    services.servers["experiment"].kill()
    for path in ["/v1/experiments", "/api/v1/experiment"]:
        answer = rest.send("GET", path)
        assert answer.status == 503
        assert "ExperimentService" in answer.json["message"]
    rest.call("POST", "/v1/specs:validate", job())
    assert rest.send("GET", "/healthz").status == 200
    ready = rest.send("GET", "/readyz")
    assert ready.status == 503
    assert b"ExperimentService: not serving" in ready.body
    assert b"SpecValidationService: ok" in ready.body

    services.servers["experiment"].start()
    services.servers["watcher"].start()
    wait_until(lambda: rest.send("GET", "/readyz").status == 200, "the gateway to reconnect")
    rest.call("GET", "/v1/experiments")


def test_a_service_that_hangs_costs_its_callers_only_the_deadline(services):
    rest = start_gateway(services, "--http-call-timeout=1s")
    patient = {"Grpc-Timeout": "2M"}
    rest.call("GET", "/v1/experiments", headers=patient)

    with (
        paused(services.servers["experiment"]),
        rest.raw(rest.head_of("GET /v1/experiments")) as waiting,
    ):
        rest.call("POST", "/v1/specs:validate", job(), patient)
        assert read_answer(waiting).status == 504


def test_stopping_tells_streams_to_call_again_and_waits_for_no_stalled_client(slipwayd, client):
    rest = Rest.of(slipwayd)
    logs = rest.head_of(f"GET /v1/experiments/{client.run(job(MUCH_OUTPUT)).id}/logs")

    with rest.open("GET", "/v1/events:watch") as watch, rest.raw(logs) as stalled, rest.raw(b"G"):
        stalled.recv(1)
        assert slipwayd.server("gateway").stop() == 0

        assert json.loads(watch.read().splitlines()[-1])["error"]["code"] == 14


def test_a_job_inherits_no_socket_of_the_gateway(slipwayd, client):
    rest = Rest.of(slipwayd)
    port = int(rest.address.rpartition(":")[2])

    with rest.open("GET", "/v1/events:watch"):
        client.wait(client.create(job(FOREVER)).id, pb.PHASE_RUNNING)

        processes = slipwayd.job_processes()
        assert processes
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                assert port not in [each.laddr.port for each in process.connections()]

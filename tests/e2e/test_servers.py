"""What an operator sees of the servers: health, metrics, logs, shutdown, and refusals to start."""

import json
import subprocess

import pytest

from support.api import pb
from support.client import refused
from support.deployment import SERVICES
from support.paths import conda_program
from support.server import refusal
from support.specs import FOREVER, job
from support.waiting import TIMEOUT

GRPC_SERVICE = {
    "validator": "slipway.v1.SpecValidationService",
    "submitter": "slipway.internal.v1.SubmitterService",
    "experiment": "slipway.v1.ExperimentService",
    "watcher": "slipway.v1.StatusWatcherService",
}


def grpcurl(*arguments):
    argv = [conda_program("test", "grpcurl"), "-plaintext", *arguments]
    return subprocess.check_output(argv, text=True, timeout=TIMEOUT)


def total(server, name, *labels):
    """The sum of a metric over the samples whose labels hold all these strings."""
    samples = [
        value
        for key, value in server.metrics().items()
        if key.partition("{")[0] == name and all(label in key for label in labels)
    ]
    assert samples, f"no {name} with {labels} in {sorted(server.metrics())}"
    return sum(samples)


def test_each_service_has_health_and_reflection_without_a_token(services):
    for name in SERVICES:
        address = services.address(name)
        assert GRPC_SERVICE[name] in grpcurl(address, "list").split()
        assert "rpc " in grpcurl(address, "describe", GRPC_SERVICE[name])
        check = services.connect(None).channel(name).unary_unary("/grpc.health.v1.Health/Check")
        assert check(b"", timeout=TIMEOUT) == b"\x08\x01"  # status: SERVING


def test_a_client_with_no_protos_can_submit(slipwayd, client):
    answer = grpcurl(
        *("-H", f"authorization: Bearer {slipwayd.token}"),
        *("-d", json.dumps({"spec": job("echo reflected")})),
        *(slipwayd.address(), "slipway.v1.ExperimentService/CreateExperiment"),
    )

    assert client.logs(json.loads(answer)["id"], follow=True) == ["reflected"]


def test_each_service_has_metrics(services):
    client, servers = services.client, services.servers
    watch = client.watch()

    client.run(job('[ "$SLIPWAY_ATTEMPT" = 3 ]'))
    with refused("NOT_FOUND"):
        client.get("x-unknown")

    experiment = servers["experiment"]
    assert total(experiment, "grpc_server_handled_total", "GetExperiment", "NotFound") == 1
    assert total(experiment, "grpc_server_handling_seconds_count", "CreateExperiment") == 1
    assert total(experiment, "slipway_experiments", "succeeded") == 1
    assert total(experiment, "slipway_experiments", "running") == 0
    assert total(experiment, "slipway_retries_total", "exit_code") == 2
    assert total(experiment, "slipway_pending_seconds_count") == 3
    assert total(servers["validator"], "grpc_server_handled_total", "ValidateSpec", "OK") == 1
    assert total(servers["submitter"], "grpc_server_handled_total", "ApplyOrders", "OK") >= 3
    assert total(servers["watcher"], "slipway_watch_subscribers") == 1
    assert total(servers["watcher"], "slipway_watch_lag_events") >= 0
    watch.stream.cancel()


def test_logs_are_json_lines(slipwayd, client):
    done = client.run(job())

    entries = [json.loads(line) for line in slipwayd.servers["slipwayd"].log().splitlines()]

    assert all({"time", "level", "message"} <= entry.keys() for entry in entries)
    assert any(done.id in entry.values() for entry in entries)


@pytest.mark.parametrize("name", ["slipwayd", *SERVICES])
def test_sigterm_ends_a_server_cleanly_and_leaves_jobs_running(deploy, name):
    deployment = deploy(separate=name != "slipwayd")
    client, server = deployment.client, deployment.servers[name]
    created = client.create(job(FOREVER))
    pid = client.wait(created.id, pb.PHASE_RUNNING).status.attempts[0].replicas[0].pid
    watch, follower = client.watch(), client.stream_logs(created.id, follow=True)
    next(follower)

    assert server.stop() == 0

    streams = {"watcher": [watch], "experiment": [follower], "submitter": [follower]}
    for stream in {**streams, "slipwayd": [watch, follower]}.get(name, []):
        with refused("UNAVAILABLE"):
            list(stream)
    assert pid in [process.pid for process in deployment.job_processes()]


def test_a_data_directory_serves_one_server_at_a_time(slipwayd, client):
    for program in ("slipwayd", "slipway-submitter"):
        assert str(slipwayd.data_dir) in refusal(program, slipwayd.data_dir)

    client.run(job())


@pytest.mark.parametrize("protocol", ["grpc", "metrics"])
def test_a_port_in_use_is_refused(slipwayd, tmp_path, protocol):
    flag, address = f"--{protocol}-listen", slipwayd.address(protocol=protocol)

    assert f"{flag}: cannot listen on {address}" in refusal("slipwayd", tmp_path, flag, address)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--backend", "slurm"], "slurm"),
        (["--grpc-listen", "nonsense"], "--grpc-listen"),
        (["--log-level", "loud"], "loud"),
        (["--stop-grace", "soon"], "--stop-grace"),
        (["--target", "no-address"], "--target"),
        (["--no-such-flag"], "--no-such-flag"),
        (["--allow-anonymous", "--grpc-listen", "0.0.0.0:0"], "--allow-anonymous-off-loopback"),
    ],
    ids=str,
)
def test_a_bad_flag_is_refused_by_name(tmp_path, flags, named):
    assert named in refusal("slipwayd", tmp_path, *flags)


@pytest.mark.parametrize(
    ("text", "named"),
    [("logLevel: info\nlogLevl: debug\n", "line 2"), ("[", "--config"), ("- a\n", "mapping")],
    ids=["misspelt", "not YAML", "a list"],
)
def test_a_bad_config_file_is_refused(tmp_path, text, named):
    (tmp_path / "config.yaml").write_text(text)

    assert named in refusal("slipwayd", tmp_path, "--config", tmp_path / "config.yaml")


def test_a_config_file_sets_what_flags_do(deploy, tmp_path):
    (tmp_path / "config.yaml").write_text("allowAnonymous: true\nanonymousUser: guest\n")

    slipwayd = deploy("--config", tmp_path / "config.yaml")

    assert slipwayd.connect(None).run(job()).owner == "guest"

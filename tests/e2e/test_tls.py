"""Separate services with TLS everywhere, and what passes from hop to hop."""

import contextlib
import json
import os
import re
import socket
import ssl
from types import SimpleNamespace

import grpc
import pytest

from support.api import pb
from support.client import Client, refused
from support.deployment import Deployment
from support.identity import Authority, Secret, log_lines
from support.rest import Rest, start_gateway
from support.specs import job
from support.waiting import TIMEOUT, wait_until

pytestmark = pytest.mark.xdist_group("tls")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tls")
    authority = Authority("ours")
    secret = Secret(directory / "secret")
    secret.write(ca=authority.pem, **authority.issue("first"))
    flags = [f"--tls-{name}-file={secret.directory / name}" for name in ("cert", "key", "ca")]
    flags += ["--tls-mutual", "--log-level=debug"]
    tls = ssl.create_default_context(cadata=authority.pem)
    with contextlib.closing(Deployment(directory)) as deployment:
        deployment.credentials = grpc.ssl_channel_credentials(authority.pem.encode())
        deployment.start_services(flags, {"submitter": ["--storage-root", directory / "storage"]})
        rest = Rest(start_gateway(deployment, *flags).address, deployment.token, tls)
        yield SimpleNamespace(
            deployment=deployment, authority=authority, secret=secret, tls=tls, rest=rest
        )


def listeners(site):
    servers = site.deployment.servers.values()
    return [address for server in servers for address in server.addresses.values()]


def connect(address):
    host, port = address.rsplit(":", 1)
    return socket.create_connection((host, int(port)), TIMEOUT)


def served_names(site):
    """The common name in the certificate of each listener."""
    tls = ssl.create_default_context(cadata=site.authority.pem)
    tls.set_alpn_protocols(["h2", "http/1.1"])
    names = set()
    for address in listeners(site):
        with tls.wrap_socket(connect(address), server_hostname="127.0.0.1") as connection:
            names.add(connection.getpeercert()["subject"][0][0][1])
    return names


def metrics_of(site, service):
    scraper = Rest(site.deployment.address(service, "metrics"), None, site.tls)
    return scraper.send("GET", "/metrics").body.decode()


def test_no_listener_answers_plain_text(site):
    for address in listeners(site):
        with connect(address) as connection, contextlib.suppress(ConnectionResetError):
            connection.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert b"HTTP" not in connection.recv(100)
    assert "grpc_server_started_total" in metrics_of(site, "experiment")


def test_the_cli_runs_a_job_only_on_a_server_that_its_authority_vouches_for(site, cli):
    cli.use(site.deployment)
    (cli.directory / "other.pem").write_text(Authority("other").pem)
    refusal = cli.start("list", "--tls-ca-file", "other.pem")
    plain = cli.start("list")
    cli.env["SLIPWAY_TLS_CA_FILE"] = str(site.secret.directory / "ca")

    assert "over TLS" in cli("run", cli.write(job("echo over TLS"))).stdout
    assert (refusal.finish(), plain.finish()) == (3, 3)
    assert "handshake" in refusal.output.lower()
    assert "--tls" in plain.output


def test_slipwayd_serves_its_own_parts_and_a_cli_that_asks_for_tls_in_any_words(
    site, tmp_path, cli
):
    flags = [f"--tls-{name}-file={site.secret.directory / name}" for name in ("cert", "key", "ca")]
    with contextlib.closing(Deployment(tmp_path)) as deployment:
        deployment.credentials = site.deployment.credentials
        deployment.start_slipwayd([*flags, "--tls-mutual"])
        cli.use(deployment)
        cli.env["SLIPWAY_TLS"] = "on"
        # gRPC's name for the system's authorities.
        cli.env["GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"] = str(site.secret.directory / "ca")

        assert "over TLS" in cli("run", cli.write(job("echo over TLS"))).stdout


def test_large_bodies_and_streams_cross_https_whole(site):
    done = site.deployment.client.run(job() | {"storage": {}})
    content = os.urandom(6 << 20)
    (site.deployment.directory / "storage/users/admin/jobs" / done.id / "big").write_bytes(content)
    padded = json.dumps({"spec": job()}) + " " * (2 << 20)

    assert site.rest.call("POST", "/v1/specs:validate", padded)["violations"] == []
    download = f"/v1/experiments/{done.id}/outputs:download?path=big"
    assert site.rest.send("GET", download).body == content
    watched = site.rest.send("GET", f"/v1/events:watch?experimentId={done.id}").lines
    assert watched[-1]["result"]["events"][-1]["phase"] == "PHASE_SUCCEEDED"


def test_an_internal_call_needs_a_certificate_of_the_authority_as_well_as_the_token(site):
    def describe(issued):
        pair = [issued[name].encode() for name in ("key", "cert")] if issued else []
        credentials = grpc.ssl_channel_credentials(site.authority.pem.encode(), *pair)
        with contextlib.closing(Client(site.deployment.address, None, credentials)) as client:
            return pb.TargetSourceServiceStub(client.channel("submitter")).DescribeTarget(
                pb.DescribeTargetRequest(),
                metadata=[("authorization", f"Bearer {site.deployment.token}")],
                timeout=TIMEOUT,
            )

    assert describe(site.authority.issue("a service")).backend == "local"
    with refused("PERMISSION_DENIED"):
        describe(None)
    with refused("UNAVAILABLE"):
        describe(Authority("ours").issue("an impostor"))


def test_a_link_refuses_a_certificate_that_is_for_another_address(site, tmp_path):
    secret = Secret(tmp_path / "elsewhere")
    secret.write(ca=site.authority.pem, **site.authority.issue("elsewhere", address="127.0.0.2"))
    files = [f"--tls-{name}-file={secret.directory / name}" for name in ("cert", "key")]
    with contextlib.closing(Deployment(tmp_path)) as other:
        server = other.start_server("validator", files)
        flags = ["--experiment", server.addresses["grpc"]]
        watcher = other.start_server("watcher", [*flags, f"--tls-ca-file={secret.directory}/ca"])

        [line] = wait_until(lambda: log_lines(watcher, "the event log cannot be followed"), "it")

    assert "Hostname Verification" in line["error"]


def test_a_request_id_and_a_deadline_reach_every_service(site):
    def calls(request_id):
        return {
            line["method"].rsplit("/", 1)[1]: line["timeout"]
            for server in site.deployment.servers.values()
            for line in log_lines(server, "call ended")
            if line["request_id"] == request_id
        }

    headers = {"X-Request-Id": "trace-1", "Grpc-Timeout": "19S"}
    created = site.rest.send("POST", "/v1/experiments", {"spec": job("echo hi")}, headers)
    path = f"/v1/experiments/{site.deployment.client.wait(created.json['id']).id}"

    assert created.headers.get_all("X-Request-Id") == ["trace-1"]
    assert set(calls("trace-1")) == {"CreateExperiment", "ValidateSpec", "CheckAttempt"}
    # The validator is otherwise given 20 s.
    assert float(re.fullmatch(r"([\d.]+)s", calls("trace-1")["ValidateSpec"])[1]) < 19.5
    for route, hops in {
        f"{path}/logs": {"StreamLogs", "ReadLogs"},
        f"{path}/metrics": {"GetMetrics", "ReadCurves"},
        "/v1/targets": {"ListTargets", "DescribeTarget"},
        f"/v1/events:watch?experimentId={created.json['id']}": {"WatchExperiments", "ListEvents"},
        f"/api/v1/experiment/{created.json['id']}": {"GetExperiment"},
    }.items():
        answer = site.rest.send("GET", route, headers={**headers, "X-Request-Id": "no good"})
        made_up = calls(answer.headers["X-Request-Id"])
        assert set(made_up) == hops
        assert "inf" not in made_up.values()
    _, call = site.deployment.client.call(
        site.deployment.client.experiments.ListExperiments.with_call, pb.ListExperimentsRequest()
    )
    assert set(calls(dict(call.initial_metadata())["x-request-id"])) == {"ListExperiments"}


def test_every_listener_takes_up_a_new_certificate_and_survives_a_bad_one(site):
    deployment = site.deployment
    watch = deployment.client.watch(tag="rotated")
    assert served_names(site) == {"first"}

    site.secret.write(cert=site.authority.issue("with the wrong key")["cert"])

    failing = 'slipway_reload_failing{source="tls"} 1'
    wait_until(lambda: all(failing in metrics_of(site, each) for each in deployment.servers), "it")
    assert served_names(site) == {"first"}

    site.secret.write(**site.authority.issue("second"))

    wait_until(lambda: served_names(site) == {"second"}, "the new certificate")
    deployment.servers["submitter"].restart()
    done = deployment.client.run(job(meta={"tags": ["rotated"]}))
    assert next(watch).experiment_id == done.id

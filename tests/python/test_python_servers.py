"""Which server the Python package calls, and what it entrusts to each."""

import concurrent.futures
import contextlib
import os
import re
import signal

import grpc
import pytest

from support.api import pb
from support.cli import until_file
from support.deployment import Deployment
from support.identity import Authority, token_of, tokens_file
from support.specs import job
from support.waiting import TIMEOUT

pytestmark = pytest.mark.xdist_group("python")


def output_of(spec, options):
    import slipway

    return [line.text for line in slipway.Client().submit(spec, **options).logs(follow=True)]


def failure_of_list(arguments):
    import slipway

    try:
        slipway.Client(**arguments).list()
    except slipway.Error as error:
        return f"{type(error).__name__}: {error}"


def test_a_job_on_ones_own_server_has_the_callers_directory_and_environment(python, cli):
    def program(spec, path):
        import os
        import resource

        import slipway

        client = slipway.Client()
        client.list()
        os.environ["LATE"] = "set-after-the-server-started"
        os.environ["SLIPWAY_TOKEN"] = "not-for-the-job"
        os.umask(0o027)
        resource.setrlimit(resource.RLIMIT_NOFILE, (321, 654))
        jobs = [client.submit(spec), client.submit(path), client.submit(path, directory="home")]
        return [line.text for each in jobs for line in each.logs(follow=True)]

    spec = job('echo "$(pwd -P) $LATE <$SLIPWAY_TOKEN> $(umask) $(ulimit -n)"')

    lines = python(program, spec, cli.write(spec, name="project/job.yaml"))

    here = cli.directory.resolve()
    assert lines == [
        f"{directory} set-after-the-server-started <> 0027 321"
        for directory in (here, here / "project", here / "home")
    ]
    assert len(cli.json("list")["experiments"]) == 3


def test_programs_and_commands_that_race_start_one_server(python, cli):
    programs = [python.start(failure_of_list, {}) for _ in range(3)]
    cli("list")

    assert [program.result() for program in programs] == [None] * 3
    assert len(re.findall(r"\bready\b", (cli.home / "slipwayd.log").read_text())) == 1
    pid = cli.json("server", "status")["pid"]
    assert os.getsid(pid) == pid


def test_a_server_that_cannot_start_says_why(python, cli):
    cli.home.mkdir()
    (cli.home / "slipwayd.yaml").write_text("noSuchSetting: 1\n")
    assert 'no setting "noSuchSetting"' in python(failure_of_list, {})

    cli.env["PATH"] = str(cli.home)
    assert "slipwayd is not on PATH" in python(failure_of_list, {})


def test_a_data_directory_that_another_machine_has_claimed_is_left_alone(python, cli):
    cli.home.mkdir(exist_ok=True)
    (cli.home / "host").symlink_to("another-login-node")

    assert "belongs to a server on another-login-node" in python(failure_of_list, {})
    assert not (cli.home / "slipwayd.log").exists()


def test_a_followed_log_brings_back_ones_own_killed_server(python, cli):
    def program(spec):
        import slipway

        experiment = slipway.Client().submit(spec)
        lines = []
        for line in experiment.logs(follow=True):
            print("read", line)
            lines.append(line.text)
        return [lines, str(experiment.wait().phase)]

    running = python.start(program, job(f"echo before; {until_file('go')}; echo after"))
    running.wait_for("read before")
    first = cli.json("server", "status")["pid"]
    os.kill(first, signal.SIGKILL)
    (cli.directory / "go").touch()

    assert running.result() == [["before", "after"], "Succeeded"]
    assert cli.json("server", "status")["pid"] != first


def test_a_named_server_on_loopback_gets_the_token_and_directory_but_no_environment(
    python, cli, slipwayd
):
    cli.env |= {"SLIPWAY_SERVER": slipwayd.address(), "SLIPWAY_HOME": str(slipwayd.data_dir)}
    cli.env["PRIVATE"] = "mine"

    assert python(output_of, job('echo "$(pwd -P) <$PRIVATE>"'), {}) == [
        f"{cli.directory.resolve()} <>"
    ]


@pytest.fixture
def recorder():
    """A server on loopback that notes each create, and fails the first as `refusals` says."""

    class Recorder(pb.ExperimentServiceServicer):
        def __init__(self):
            self.calls = []
            self.refusals = []

        def CreateExperiment(self, request, context):
            self.calls.append((request, dict(context.invocation_metadata())))
            if self.refusals:
                code, *details = self.refusals.pop(0)
                status = pb.Status(code=code.value[0], message="not now")
                for detail in details:
                    status.details.add().Pack(detail)
                trailer = ("grpc-status-details-bin", status.SerializeToString())
                context.set_trailing_metadata([trailer])
                context.abort(code, status.message)
            return pb.Experiment(id="x-1")

    service = Recorder()
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(1))
    pb.add_ExperimentServiceServicer_to_server(service, server)
    service.port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield service
    server.stop(None).wait(TIMEOUT)


def submit_to(server, arguments):
    import slipway

    try:
        return slipway.Client(server, **arguments).submit({"meta": {}}).id
    except slipway.Error as error:
        return type(error).__name__


def test_any_other_server_gets_tls_and_nothing_of_the_callers(python, cli, recorder):
    cli.home.mkdir()
    (cli.home / "token").write_text("my-own")
    # This spelling reaches loopback, but is not one of those that a client takes for it.
    elsewhere = f"ipv4:127.0.0.1:{recorder.port}"

    assert python(submit_to, elsewhere, {}) == "UnavailableError"
    assert recorder.calls == []

    cli.env["SLIPWAY_PLAINTEXT"] = "1"
    assert python(submit_to, elsewhere, {}) == "x-1"
    [(request, metadata)] = recorder.calls
    assert "authorization" not in metadata
    assert request.launch_context == pb.LaunchContext()


def test_a_repeated_create_has_the_same_request_id_and_trace_context(python, cli, recorder):
    parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    cli.env |= {"TRACEPARENT": parent, "TRACESTATE": "vendor=a"}
    overload = (grpc.StatusCode.RESOURCE_EXHAUSTED, pb.RetryInfo(retry_delay={"nanos": 1000}))
    recorder.refusals = [(grpc.StatusCode.UNAVAILABLE,), overload]

    assert python(submit_to, f"127.0.0.1:{recorder.port}", {}) == "x-1"

    [(request_id, *trace)] = {
        (request.request_id, metadata["traceparent"], metadata["tracestate"])
        for request, metadata in recorder.calls
    }
    assert (len(recorder.calls), trace) == (3, [parent, "vendor=a"])
    assert request_id


def test_a_full_queue_is_not_waited_for_and_a_bad_trace_context_is_left_out(python, cli, recorder):
    cli.env |= {"TRACEPARENT": "ü", "TRACESTATE": "vendor=a"}
    recorder.refusals = [(grpc.StatusCode.RESOURCE_EXHAUSTED, pb.RetryInfo(), pb.QuotaFailure())]

    assert python(submit_to, f"127.0.0.1:{recorder.port}", {}) == "ResourceExhaustedError"

    [(_, metadata)] = recorder.calls
    assert not {"traceparent", "tracestate"} & set(metadata)


def test_tls_trusts_the_given_authority_or_the_systems(python, cli, tmp_path):
    authority = Authority("ours")
    for name, pem in {"ca": authority.pem, **authority.issue("server")}.items():
        (tmp_path / name).write_text(pem)
    with contextlib.closing(Deployment(tmp_path)) as deployment:
        deployment.credentials = grpc.ssl_channel_credentials(authority.pem.encode())
        deployment.start_slipwayd([f"--tls-{x}-file={tmp_path / x}" for x in ("cert", "key", "ca")])
        cli.use(deployment)
        cli.env.pop("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", None)

        assert python(failure_of_list, {"tls_ca_file": "ca"}) is None
        assert "UnavailableError" in python(failure_of_list, {"tls": True})
        cli.env |= {"SLIPWAY_TLS": "1", "SSL_CERT_FILE": str(tmp_path / "ca")}
        assert python(failure_of_list, {}) is None


def test_a_token_file_is_read_for_each_call(python, cli, deploy, tmp_path):
    def program(spec, tokens):
        import pathlib

        import slipway

        file = pathlib.Path("my-token")
        file.write_text("none-yet")
        client = slipway.Client(token_file=file)
        owners = []
        for token in tokens:
            file.write_text(token + "\n")
            try:
                owners.append(client.submit(spec, dry_run=True).proto.owner)
            except slipway.UnauthenticatedError:
                owners.append(None)
        return owners

    users = {user: {"default": "submitter"} for user in ("ana", "bo")}
    (tmp_path / "tokens").write_text(tokens_file(users))
    cli.use(deploy("--tokens-file", tmp_path / "tokens"))

    tokens = [token_of("ana"), "wrong", token_of("bo")]
    assert python(program, job(), tokens) == ["ana", None, "bo"]


def test_bad_settings_are_refused_by_name(python, cli):
    def program(cases):
        import slipway

        said = []
        for arguments in cases:
            try:
                slipway.Client(**arguments)
            except slipway.InvalidArgumentError as error:
                said.append(str(error))
        return said

    (cli.directory / "empty").touch()
    cases = {
        'server: "http://127.0.0.1:1" is not a gRPC address': {"server": "http://127.0.0.1:1"},
        'watcher: "localhost" is not a gRPC address': {"watcher": "localhost"},
        "token: it must be one word": {"token": "two words"},
        "give a token": {"token": "a", "token_file": "empty"},
        "token_file: cannot read missing": {"token_file": "missing"},
        "token_file: empty must hold one word": {"token_file": "empty"},
        "tls_ca_file: empty must hold the certificates": {"tls_ca_file": "empty"},
        "tls_ca_file: it needs TLS": {"tls_ca_file": "empty", "tls": False},
    }

    said = python(program, list(cases.values()))

    assert [text[: len(start)] for text, start in zip(said, cases, strict=True)] == list(cases)
    assert not cli.home.exists()

"""Fixtures of the tests that run real processes."""

import contextlib
import os

import pytest

# gRPC's handlers would otherwise run at each start of a subprocess.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
pytest.register_assert_rewrite("support")

from support.backend import Backend  # noqa: E402
from support.browser import Browser  # noqa: E402
from support.cli import Cli  # noqa: E402
from support.cluster_fixtures import CLUSTER_BACKENDS  # noqa: E402
from support.deployment import Deployment  # noqa: E402
from support.git_server import PASSWORD, USERNAME, Repository, over_http  # noqa: E402
from support.receiver import Receiver  # noqa: E402

# The backend suite runs on each of these. NAME is the Backend of the fixture NAME_backend.
BACKENDS = ["local", *CLUSTER_BACKENDS, "slurm"]

pytest_plugins = ["support.cluster_fixtures", "support.slurm_fixtures"]

_DEPLOYMENTS = pytest.StashKey[list]()
_SHOWN_LOG_LINES = 60


@pytest.fixture
def show_logs_of(request):
    """Has the end of a deployment's logs shown, should the test fail."""
    return request.node.stash.setdefault(_DEPLOYMENTS, []).append


@pytest.fixture
def deploy(request, tmp_path):
    """Starts slipwayd with the given flags, or with `separate=True` the four services.

    `flags_of` maps a service to flags that only it takes, and `env` adds variables to every
    server. When the test ends, so do its jobs and servers.
    """
    deployments = request.node.stash.setdefault(_DEPLOYMENTS, [])
    with contextlib.ExitStack() as stack:

        def start(*flags, separate=False, flags_of=None, env=None):
            directory = tmp_path / f"slipway-{len(deployments)}"
            directory.mkdir()
            deployment = Deployment(directory, env)
            deployments.append(deployment)
            stack.callback(deployment.close)
            if separate:
                deployment.start_services(flags, flags_of or {})
            else:
                own_flags = [flag for each in (flags_of or {}).values() for flag in each]
                deployment.start_slipwayd([*flags, *own_flags])
            return deployment

        yield start


@pytest.fixture
def slipwayd(deploy):
    """A deployment of slipwayd with no flags."""
    return deploy()


@pytest.fixture
def services(deploy):
    """A deployment of the four services, each in its own process."""
    return deploy(separate=True)


@pytest.fixture
def client(slipwayd):
    return slipwayd.client


@pytest.fixture
def cli(tmp_path):
    """The `slipway` command, with a data directory of its own."""
    with contextlib.closing(Cli(tmp_path)) as command:
        yield command


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "code.git")


@pytest.fixture
def git(repository):
    """A spec's `code.git`."""
    with over_http(repository) as url:
        yield {"url": url, "username": USERNAME, "password": PASSWORD}


@pytest.fixture
def receiver():
    """A receiver of webhooks."""
    with contextlib.closing(Receiver()) as server:
        yield server


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.getfixturevalue(f"{request.param}_backend")


@pytest.fixture
def local_backend():
    return Backend("local")


def _forbid_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _forbid_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    _forbid_skip_in_ci(report)
    if report.failed:
        for deployment in item.stash.get(_DEPLOYMENTS, []):
            for server in deployment.servers.values():
                tail = server.log().splitlines()[-_SHOWN_LOG_LINES:]
                report.sections.append((f"end of {server.log_path}", "\n".join(tail)))


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with contextlib.closing(Browser(tmp_path_factory.mktemp("downloads"))) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """The module's Chromium. A script error, or a breach of the page's policy, fails the test."""
    yield chromium
    chromium.reset()
    assert chromium.faults() == []

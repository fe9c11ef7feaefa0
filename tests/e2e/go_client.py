"""The Go example, generated from proto/ as it is.

It needs Go, which Debian 12 has too old, so this file is not named as pytest's tests are, and runs
only through `tools/test go`.
"""

import shutil
import subprocess

import pytest

from support.api import pb
from support.cli import Background, until_file
from support.paths import ROOT
from support.specs import job
from support.waiting import TIMEOUT

BUILD_TIMEOUT = 1200


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = tmp_path_factory.mktemp("go") / "go-client"
    shutil.copytree(ROOT / "examples/go-client", source)
    for command in (["./generate", ROOT / "proto"], ["go", "build"], ["go", "vet", "."]):
        subprocess.run(command, cwd=source, check=True, timeout=BUILD_TIMEOUT)
    assert subprocess.check_output(["gofmt", "-d", "main.go"], cwd=source, text=True) == ""
    return source / "slipway-client"


def test_it_submits_and_watches_through_a_crash_of_the_server(program, slipwayd, cli):
    cli.use(slipwayd)
    gate, path = cli.directory / "go", cli.directory / "output"
    command = ["timeout", str(TIMEOUT), program, cli.write(job(until_file(gate)))]

    with (
        open(path, "wb") as output,
        subprocess.Popen(command, cwd=cli.directory, env=cli.env, stdout=output) as process,
    ):
        Background(process, path).wait_for("PHASE_RUNNING")
        slipwayd.server("slipwayd").restart()
        gate.touch()

    assert process.returncode == 0
    assert path.read_text().split() == ["PHASE_PENDING", "PHASE_RUNNING", "PHASE_SUCCEEDED"]
    assert [each.status.phase for each in slipwayd.client.list()] == [pb.PHASE_SUCCEEDED]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [(job("exit 7", backoffLimit=0), "7"), (job(framework="Abacus"), "meta.framework")],
)
def test_it_says_why_a_job_failed_or_was_refused(program, services, cli, spec, cause):
    cli.use(services)

    result = subprocess.run(
        [program, cli.write(spec)],
        cwd=cli.directory,
        env=cli.env,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )

    assert result.returncode == 1
    assert cause in result.stderr
